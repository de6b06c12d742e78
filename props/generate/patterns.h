// Runs of tasks that independent random choices would almost never produce.
#pragma once

#include "props/generate/draft.h"

namespace lockstep::props {

// Tiles, rows, columns or residue classes of one tensor, mixed with accesses to all of it.
void add_tiling(Draft& draft);

// Stepped views of one buffer whose ranges overlap, whether or not their elements do.
void add_interleaving(Draft& draft);

// Readers and writers of the very same view.
void add_repeats(Draft& draft);

// More than 16 tile accesses of a new buffer, before or after accesses to all of it.
void add_fan(Draft& draft);

// Carries a view into a new temp and out again, so that the temp's contents show in the result.
void add_staging_temp(Draft& draft);

// A dummy task with up to four tags.
void add_dummy(Draft& draft);

// A predicated fill, perhaps of elements that nothing has initialised.
void add_guarded_fill(Draft& draft);

// More than 150 tasks that share no byte.
void add_crowd(Draft& draft);

}  // namespace lockstep::props
