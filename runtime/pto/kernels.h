// A program's kernels, as the runtime calls them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "runtime/kernel/table.h"
#include "runtime/pto/stragglers.h"

namespace lockstep::pto {

struct KernelObject {
  // What the orchestration calls it.
  std::int32_t id;
  CoreType core;
  // For messages; different for each kernel of a worker.
  std::string name;
  std::filesystem::path path;
};

// The tables that it is registered in share it. Only one run may use it at a time.
class Kernels : public std::enable_shared_from_this<Kernels> {
 public:
  struct Entry {
    std::uint16_t position;
    KernelId alone;
    // For a MIX task whose lanes may wait for each other. kNone if no kernel of the program may.
    KernelId with_peers;
  };

  // `argument_names` are the run's tensors'.
  Kernels(const Arch& arch, Monitor* monitor, std::vector<std::string> argument_names);

  // Loads and registers them. Fails with kInvalidProgram for an object that cannot serve.
  [[nodiscard]] Status add(std::span<const KernelObject> objects, KernelTable& table);
  // Empties the pipes.
  void begin_run();

  // Null for an unknown id.
  [[nodiscard]] const Entry* find(std::int32_t id) const;
  [[nodiscard]] const LoadedKernel& at(std::uint16_t position) const {
    return setting_.kernels[position];
  }
  [[nodiscard]] Notes& notes() { return notes_; }
  [[nodiscard]] ThreadPool& threads() { return threads_; }
  [[nodiscard]] Stragglers& stragglers() { return stragglers_; }
  [[nodiscard]] Monitor* monitor() const { return setting_.monitor; }

 private:
  [[nodiscard]] Status load(const KernelObject& object);
  void run_with_peers(const KernelContext& context);
  // These lanes of the context's block.
  void run_lanes(const KernelContext& context, std::uint32_t lanes);
  void run_blocks(const KernelContext& context, const TaskFrame& frame, std::uint32_t lanes);

  KernelSetting setting_;
  std::vector<std::string> argument_names_;
  std::map<std::int32_t, Entry> entries_;
  Notes notes_;
  std::vector<Pipes> pipes_;
  ThreadPool threads_;
  Stragglers stragglers_{setting_, threads_};
};

// The bytes of a tensor's view, in row-major order.
[[nodiscard]] std::vector<std::byte> contents_of(const KernelContext& context, std::size_t arg);

}  // namespace lockstep::pto
