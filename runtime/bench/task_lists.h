// The task lists that Lockstep and its peers all run.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/bench/workload.h"

namespace lockstep::bench {

// A cell is the first word of a cache line, so that no contender suffers false sharing.
constexpr std::uint32_t kWordsPerCell = 16;
constexpr std::uint32_t kListedTasks = 16'384;

// The positions, in words, of the two cells that it reads and the one that it writes.
struct CellTask {
  std::uint32_t first;
  std::uint32_t second;
  std::uint32_t out;

  void run(std::uint32_t* words) const { words[out] = mix(words[first], words[second]); }
};

struct TaskList {
  std::string shape;
  std::size_t words;
  std::vector<CellTask> tasks;

  // Borrows this list.
  [[nodiscard]] Workload workload() const;
};

// Chain, independent, stencil and random. The seed picks the last.
[[nodiscard]] std::vector<TaskList> task_lists(std::uint64_t seed);

// For peers that infer nothing: the read-after-write, write-after-write and write-after-read edges.
struct Edges {
  // (earlier, later), each pair once.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  // The tasks that wait for nothing.
  std::vector<std::uint32_t> roots;
};

[[nodiscard]] Edges edges_of(const TaskList& list);

}  // namespace lockstep::bench
