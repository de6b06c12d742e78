#pragma once

#include "fuzz/sources/model.h"
#include "props/generate/choices.h"

namespace lockstep::fuzz::sources {

struct Scripted {
  Script script;
  // At the script's end.
  ScriptModel model;
};

// The script is free of races, and ends at its first failure, if it has one.
[[nodiscard]] Scripted generate_script(props::Choices& choices, bool is_streamed);

}  // namespace lockstep::fuzz::sources
