// The contents of kernels' tensor arguments, before and after each task.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "conformance/diagnose/task_graph.h"
#include "runtime/execute/options.h"

namespace lockstep::conformance {

struct DumpOptions {
  // Only tasks with one of these kernels. Empty means all.
  std::vector<std::string> kernels;
  // Contents are held in memory until the run ends. Those that would pass this are left out.
  std::uint64_t most_bytes = std::uint64_t{1} << 30;
};

// A view's elements in row-major order.
using ElementBytes = std::vector<std::byte>;

struct ArgumentContents {
  // As the task's first block found it, if the task reads it.
  std::optional<ElementBytes> before;
  // As the task completes, its asynchronous copies included, if the task writes it.
  std::optional<ElementBytes> after;
};

struct TaskContents {
  std::vector<ArgumentContents> args;
  // A kernel of the task threw, and `after` is what was there then.
  bool interrupted = false;
};

struct ArgumentDump {
  // By task, for those that started.
  std::map<std::uint32_t, TaskContents> tasks;
  // Contents left out for DumpOptions::most_bytes.
  std::uint64_t omitted = 0;
};

// Collects the dump of one run, from any number of threads.
class ArgumentRecorder {
 public:
  explicit ArgumentRecorder(DumpOptions options) : options_(std::move(options)) {}

  // For RunOptions. It borrows the recorder, and runs each block through `inner` if there is one.
  [[nodiscard]] KernelWrapper wrapper(KernelWrapper inner = {});
  // After the run, whose image has so many records of its own.
  [[nodiscard]] ArgumentDump take(std::uint32_t records);

 private:
  class CopyWatcher;
  struct Running {
    TaskContents contents;
    std::uint64_t kernels_left = 0;
    bool is_wanted = false;
    // The engine makes these after the kernels have returned.
    std::vector<ElementCopy> copies;
  };

  void enter(std::uint32_t task, const KernelSpec& kernel, const KernelContext& context);
  void leave(std::uint32_t task, const KernelContext& context, std::span<const ElementCopy> copies,
             bool threw);
  std::optional<ElementBytes> snapshot(const KernelContext& context, std::size_t arg,
                                       std::span<const ElementCopy> copies);

  DumpOptions options_;
  std::mutex mutex_;
  std::map<std::uint32_t, Running> tasks_;
  std::uint64_t bytes_ = 0;
  std::uint64_t omitted_ = 0;
};

// Writes a .npy file for each of the contents, and manifest.json, into `directory`, which is made
// if need be. File names hold only numbers and fixed words. If one cannot be written (kIoError),
// none is replaced.
[[nodiscard]] Status write_dump(const ArgumentDump& dump, const TaskGraph& graph,
                                const std::filesystem::path& directory);

}  // namespace lockstep::conformance
