// What an orchestration was seen to do, beyond submitting tasks.
#pragma once

#include <cstdint>
#include <map>
#include <source_location>
#include <string>
#include <vector>

#include "runtime/pto/poison.h"
#include "runtime/pto/tape.h"

namespace lockstep::pto {

// Right here, and wrong on the reference.
struct Remark {
  enum class Kind : std::uint8_t { kFrozenScalar, kChangingBody, kUndeclaredBoundary };

  Kind kind;
  std::string message;
  std::string remedy;
  std::source_location site;
};

// Of one run.
class Observations {
 public:
  // `key` is the reference's, and `undeclared` the name of Tape::undeclared().
  void note_call(std::uint64_t key, std::uint32_t task, const Tape& tape,
                 const std::string* undeclared);

  // A predicate on the buffer goes the other way with these bits in it.
  void note_contrary(std::uint64_t bits, std::uint64_t buffer);

  // How many Definitions the reference would have made, counting only the first few hundred.
  [[nodiscard]] std::size_t graphs() const { return first_calls_.size(); }

  // One for each kind and place in the source.
  std::vector<Remark> remarks;
  // Each graph call's tensors, by its number, if Executable::keeps_boundaries is set.
  std::map<std::uint32_t, std::vector<Operand>> boundaries;
  bool asked_for_core_count = false;
  // Its buffers, as Poisoning counts them, and whether any was a temporary with no initial value.
  std::uint64_t buffers = 0;
  bool has_undefined_temporary = false;
  // Only the first few, since each costs a run.
  std::vector<Contrary> contraries;
  // The first temporary that the orchestration gave an initial value, if any.
  std::string preset_name;
  // Of the buffer that Poisoning::watched names.
  std::string watched_name;
  bool watched_is_output = false;
  // Where the orchestration first read one of its elements, if it did.
  std::string watched_read;

 private:
  struct FirstCall {
    std::uint32_t task;
    std::vector<NodeDigest> nodes;
  };

  void remark(Remark found);

  std::map<std::pair<std::uint64_t, std::uint64_t>, FirstCall> first_calls_;
};

}  // namespace lockstep::pto
