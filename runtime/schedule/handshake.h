// The registers between a scheduler and one core.
//
// The scheduler fills the payload that a token's low bit selects, then writes the token to the
// command register. The core writes ACK(token) to its status register, runs the kernel and writes
// FIN(token). Once a token is acknowledged, one more may be written behind it. The status keeps
// only its latest value, so any sign of that second token also proves that the first has finished.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/base/memory.h"
#include "runtime/schedule/shared.h"

namespace lockstep {

// Counts up per core, across runs. It is not a task id.
enum class Token : std::uint32_t { kFirst = 0, kLast = 0x7FFF'FFEF };

constexpr std::uint32_t parity(Token token) { return static_cast<std::uint32_t>(token) & 1; }
constexpr Token next_token(Token token) {
  return token == Token::kLast ? Token::kFirst : Token{static_cast<std::uint32_t>(token) + 1};
}
static_assert(parity(Token::kLast) != parity(Token::kFirst), "payloads alternate across the wrap");

enum class CoreStatus : std::uint32_t {};
inline constexpr std::uint32_t kFinBit = 1U << 31;

constexpr CoreStatus ack(Token token) { return CoreStatus{static_cast<std::uint32_t>(token)}; }
constexpr CoreStatus fin(Token token) {
  return CoreStatus{static_cast<std::uint32_t>(token) | kFinBit};
}
constexpr Token token_of(CoreStatus status) {
  return Token{static_cast<std::uint32_t>(status) & ~kFinBit};
}
constexpr bool is_fin(CoreStatus status) { return status == fin(token_of(status)); }

struct TaskState;

struct Payload {
  TaskState* task;
  std::uint32_t block;
  // Which of the task's kernels to run.
  std::uint16_t lane;
  // Written by the core before FIN: how many completion conditions the kernel left.
  std::uint16_t conditions;
};

struct alignas(kCacheLine) CoreRegisters {
  Shared<Token> command;
  Shared<CoreStatus> status;
  std::array<Payload, 2> payloads;
  // Set by a core whose kernel has stopped at a barrier, and cleared by the scheduler to resume it.
  Shared<Barrier> barrier;

  // Leaves the core idle, as if it had just finished `latest`.
  void power_on(Token latest) {
    command.initialize(latest);
    status.initialize(fin(latest));
    barrier.initialize(Barrier::kNone);
  }
  [[nodiscard]] Payload& payload_for(Token token) { return payloads[parity(token)]; }
};

static_assert(sizeof(Payload) == 16 && offsetof(Payload, block) == 8 &&
              offsetof(Payload, lane) == 12 && offsetof(Payload, conditions) == 14);
static_assert(sizeof(CoreRegisters) == 64 && offsetof(CoreRegisters, status) == 4 &&
              offsetof(CoreRegisters, payloads) == 8 && offsetof(CoreRegisters, barrier) == 40);

}  // namespace lockstep
