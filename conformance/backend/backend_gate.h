// The parity gate for an outside runtime, which is compared with the interpreter.
#pragma once

#include "conformance/backend/features.h"
#include "conformance/parity/gate.h"

namespace lockstep::conformance {

struct BackendOptions {
  // For /bin/sh. A program file's path is added as one more word.
  std::string command;
  Features features = all_features();
  std::chrono::nanoseconds timeout = std::chrono::seconds(60);
  // What it claims to be. Where chips or runtimes may differ, it may otherwise answer as any.
  const Arch* arch = nullptr;
  std::optional<Runtime> runtime;
};

// The flags of `lockstep parity` that give these options, quoted for a shell.
[[nodiscard]] std::string flags_of(const BackendOptions& options);

// Tries the files, or the built-in programs if there are none, and then the generated programs.
// Whatever the backend does wrong is a mismatch in the report. It fails if the command cannot be
// run at all, or a program is too large for the interpreter.
[[nodiscard]] Result<GateReport> run_backend_gate(std::span<const NamedProgram> files,
                                                  const CampaignOptions& campaign,
                                                  const BackendOptions& backend);

}  // namespace lockstep::conformance
