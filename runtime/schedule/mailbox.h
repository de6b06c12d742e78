#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "arch/arch.h"
#include "runtime/base/memory.h"
#include "runtime/schedule/shared.h"

namespace lockstep {

// Carries completion conditions, in the chip's own encoding, from any scheduler to the resolver.
// Tickets go on counting from run to run, so an old message never looks like a new one.
class Mailbox {
 public:
  // Small enough that wide tasks often fill it, which keeps that path in use.
  static constexpr std::uint32_t kMessages = 128;
  static_assert(kMessages >= kMaxConditionsPerBlock);

  struct alignas(kCacheLine) Message {
    // The message's ticket plus one, once it is fully written.
    Shared<std::uint64_t> published;
    // The address of its state.
    std::uint64_t task;
    std::uint32_t entry_bytes;
    std::array<std::byte, kMaxCompletionEntryBytes> entry;
  };

  // Room for `count` messages, to be filled by post(). Empty if they do not all fit yet.
  template <Environment Env>
  std::optional<std::uint64_t> reserve(Env& env, std::uint32_t count) {
    for (;;) {
      const std::uint64_t ticket = env.load(tail_);
      if (ticket + count > env.load(head_) + kMessages) return std::nullopt;
      if (env.replace(tail_, ticket, ticket + count)) return ticket;
    }
  }

  template <Environment Env>
  void post(Env& env, std::uint64_t ticket, std::uint64_t task, std::span<const std::byte> entry) {
    Message& message = messages_[ticket % kMessages];
    message.task = task;
    message.entry_bytes = size32(entry);
    copy_bytes(message.entry.data(), entry);
    env.store(message.published, ticket + 1);
  }

  // For the one reader. Calls receive(message) for each in order, and says whether there were any.
  template <Environment Env, class Receive>
  bool drain(Env& env, const Receive& receive) {
    const std::uint64_t first = env.load(head_);
    std::uint64_t ticket = first;
    for (; env.load(messages_[ticket % kMessages].published) == ticket + 1; ++ticket) {
      receive(messages_[ticket % kMessages]);
    }
    if (ticket != first) env.store(head_, ticket);
    return ticket != first;
  }

 private:
  Shared<std::uint64_t> head_{};
  Shared<std::uint64_t> tail_{};
  std::array<Message, kMessages> messages_{};
};

static_assert(sizeof(Mailbox::Message) == 64 && offsetof(Mailbox::Message, task) == 8 &&
              offsetof(Mailbox::Message, entry_bytes) == 16 &&
              offsetof(Mailbox::Message, entry) == 20);

}  // namespace lockstep
