// A program file that names sources: its objects, and the means to run them.
#pragma once

#include <memory>

#include "conformance/sources/compiler.h"
#include "props/program/program.h"
#include "props/program/sources.h"
#include "props/run/host_tensors.h"
#include "runtime/pto/executable.h"

namespace lockstep::conformance {

// Both are borrowed.
struct SourceFile {
  // It has only tensors.
  const props::Program& program;
  const props::Sources& sources;
};

// Fails as compile() does.
[[nodiscard]] Result<pto::Objects> compile_objects(const SourceFile& file, const Arch& arch,
                                                   const Toolchain& toolchain);

// For building ahead of time: the first copies objects into a directory, where each chip has a
// folder, and the second finds them there. It refuses one that is older than its source.
[[nodiscard]] Status save_objects(const SourceFile& file, const pto::Objects& objects,
                                  const Arch& arch, const std::filesystem::path& directory);
[[nodiscard]] Result<pto::Objects> saved_objects(const SourceFile& file, const Arch& arch,
                                                 const std::filesystem::path& directory);

// The file's tensors, and its objects loaded on a new worker. From here on the user's code runs in
// this process; see run_in_child().
class SourceProgram {
 public:
  // What `file` borrows, and the monitor if there is one, must outlive the result.
  [[nodiscard]] static Result<std::unique_ptr<SourceProgram>> load(const SourceFile& file,
                                                                   const pto::Objects& objects,
                                                                   const Arch& arch,
                                                                   pto::Monitor* monitor);

  [[nodiscard]] pto::Executable& executable() { return *executable_; }
  // The caller's: run_and_settle() copies results into them.
  [[nodiscard]] props::HostTensors& tensors() { return tensors_; }

 private:
  SourceProgram(const props::Program& program, const Arch& arch)
      : worker_(arch), tensors_(program) {}

  Worker worker_;
  props::HostTensors tensors_;
  std::unique_ptr<pto::Executable> executable_;
};

}  // namespace lockstep::conformance
