// Case files, as docs/findings.md describes them. Any thread may call.
#pragma once

#include <filesystem>

#include "props/oracles/trial.h"

namespace lockstep::props {

// `found` is a note for people, which the reader passes over.
[[nodiscard]] std::string case_text(const Case& trials, std::string_view found = "");

// Fails with kInvalidProgram, naming the JSON path and the cause, for anything that a Rig could not
// run.
[[nodiscard]] Result<Case> parse_case(std::string_view text);

// The same, with messages that start with `path`. Fails with kIoError if that cannot be read.
[[nodiscard]] Result<Case> read_case(const std::filesystem::path& path);

}  // namespace lockstep::props
