// Turns users' sources into shared objects, as the reference's simulator build does.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "arch/arch.h"
#include "runtime/base/error.h"

namespace lockstep::conformance {

struct Toolchain {
  // A path, or a name on PATH.
  std::string compiler = "g++";
  // One that has `include/pto` or `pto` below it also brings those.
  std::vector<std::string> include_directories;
  // They come after Lockstep's own.
  std::vector<std::string> flags;
  // Empty for lockstep/ in the user's cache directory.
  std::string cache;
};

struct Unit {
  enum class Role : std::uint8_t { kOrchestration, kAicKernel, kAivKernel };

  std::filesystem::path source;
  Role role;
  // Makes pto-isa refuse a compiler that lacks bfloat16, where it would use another type.
  bool needs_bf16 = false;

  friend auto operator<=>(const Unit&, const Unit&) = default;
};

struct Compiled {
  // One for each unit. They are in the cache, where a path never gets other contents.
  std::vector<std::filesystem::path> objects;
  // How many were not there yet.
  std::size_t compilations = 0;
};

// Runs a compiler for each CPU. Fails with kInvalidProgram and the compiler's own messages, or with
// kIoError for a missing source, compiler or directory. No thread outlives it.
[[nodiscard]] Result<Compiled> compile(std::span<const Unit> units, const Arch& arch,
                                       const Toolchain& toolchain);

}  // namespace lockstep::conformance
