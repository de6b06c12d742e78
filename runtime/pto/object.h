#pragma once

#include <filesystem>
#include <string>

#include "runtime/base/error.h"

namespace lockstep::pto {

// A shared object made from one of the user's sources. It stays loaded until the process ends, and
// the loader knows it by its path, so other contents need another path.
class Object {
 public:
  // Runs its static initialisers. Fails with kInvalidProgram; `name` is for the message.
  [[nodiscard]] static Result<Object> load(const std::filesystem::path& path,
                                           const std::string& name);

  // Null if it has none.
  [[nodiscard]] void* symbol(const char* name) const;

  // Whether it refers to pipes, or to anything that puts a thread to sleep.
  [[nodiscard]] bool may_wait() const;

 private:
  explicit Object(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace lockstep::pto
