// The one program generator, shared by the properties, the fuzzers and `lockstep gen`.
#pragma once

#include <cstdint>
#include <optional>

#include "props/generate/choices.h"
#include "props/generate/mistakes.h"
#include "props/program/program.h"

namespace lockstep::props {

enum class Mistakes : std::uint8_t {
  kNone,       // Valid on every chip and free of races, by construction.
  kOne,        // Valid but for one planted mistake.
  kSometimes,  // About a quarter have one.
};

// The most that GeneratorOptions::tasks may be.
inline constexpr std::uint32_t kMostUsualTasks = 300;

struct GeneratorOptions {
  Mistakes mistakes = Mistakes::kNone;
  // Some of the programs without a mistake are then valid only when streamed.
  bool late_elements = false;
  // Unless it is 0, programs have about this many tasks and graph nodes, and so no extremes.
  std::uint32_t tasks = 0;
};

inline constexpr GeneratorOptions kAnyProgram{Mistakes::kSometimes, true};

struct Generated {
  Program program;
  std::optional<PlantedMistake> mistake;
};

// The same choices give the same program on every machine. It has about 50 tasks and graph nodes on
// average, and at most several hundred.
[[nodiscard]] Generated generate_case(Choices& choices, GeneratorOptions options = {});

[[nodiscard]] inline Program generate_program(Choices& choices, GeneratorOptions options = {}) {
  return generate_case(choices, options).program;
}

}  // namespace lockstep::props
