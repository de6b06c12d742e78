// Everything that decides what the harness does with a program, as plain values.
#pragma once

#include <optional>
#include <vector>

#include "props/oracles/claim.h"
#include "props/program/program.h"
#include "props/run/lowering.h"
#include "props/run/setup.h"

namespace lockstep::props {

// Fails the run's `number`th driver call of this kind, counted from 0.
struct DriverFault {
  DriverCall call;
  std::uint32_t number;
};

struct PlannedRun {
  RunSetup setup;
  // Replaces the chip's worker first.
  bool new_worker = false;
  // Keeps so few Definitions that most are evicted.
  bool small_cache = false;
  // The tensors that are in device memory, as ResidentTensors::place() takes them.
  std::uint32_t resident = 0;
  std::optional<DriverFault> driver_fault;
  // Those of kCostlyClaims to try after this run, under its setup.
  std::vector<Claim> also;
};

// One program's runs, in order, which are compared with the interpreter and with each other.
struct Trial {
  Program program;
  // Ignored for a program that is refused.
  Lowering lowering;
  std::vector<PlannedRun> runs;
};

// Trials for one new Rig, in order. The earlier ones give its workers their past.
using Case = std::vector<Trial>;

// In all of its programs and their graphs.
[[nodiscard]] inline std::size_t task_count(const Case& trials) {
  std::size_t tasks = 0;
  for (const Trial& trial : trials) {
    tasks += tasks_of(trial.program).size();
    for (const auto& [name, graph] : trial.program.graphs) tasks += tasks_of(graph).size();
  }
  return tasks;
}

}  // namespace lockstep::props
