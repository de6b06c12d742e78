#include "fuzz/mailbox/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <memory>

#include "props/generate/choices.h"
#include "runtime/base/random.h"
#include "runtime/schedule/mailbox.h"

namespace lockstep::fuzz {
namespace {

constexpr std::uint32_t kMostSteps = 96;
constexpr std::size_t kWriters = 4;

// The mailbox's environment too, so that other actors can step in between two of its accesses.
class Session : public AtomicAccess {
 public:
  Session(const Arch& arch, Input input, Tally* tally)
      : codec_(arch.completions), choices_(input), tally_(tally) {}

  Complaint run() {
    while (!complaint_ && step()) {
    }
    steps_ = kMostSteps;
    for (Writer& writer : writers_) {
      while (!writer.tickets.empty()) post(writer, 0);
    }
    drain();
    require(received_ == letters_.size(), "a message was never delivered");
    reserve(writers_.front(), Mailbox::kMessages);
    return complaint_;
  }

  template <class T>
  T load(Shared<T>& cell) {
    interrupt();
    return AtomicAccess::load(cell);
  }
  template <class T>
  void store(Shared<T>& cell, std::type_identity_t<T> value) {
    interrupt();
    AtomicAccess::store(cell, value);
  }
  template <class T>
  bool replace(Shared<T>& cell, std::type_identity_t<T> expected, std::type_identity_t<T> desired) {
    interrupt();
    const bool replaced = AtomicAccess::replace(cell, expected, desired);
    if (!replaced) note("reserve: lost a race");
    return replaced;
  }
  // The mailbox wakes no one and reads no clock.
  static void wake_core(CoreId /*core*/) {}
  static void wake_owner_of(CoreId /*core*/) {}
  static void wake_schedulers() {}
  static void offer_work() {}
  static void wake_resolver() {}
  static void wake_copy_engine() {}
  static void wake_orchestrator() {}
  static std::uint64_t now_ns() { return 0; }

 private:
  struct Letter {
    std::uint64_t task;
    Completion completion;
  };
  struct Writer {
    // Reserved, and not yet posted.
    std::deque<std::uint64_t> tickets;
    bool busy = false;
  };

  void require(bool holds, const char* otherwise) {
    if (!holds && !complaint_) complaint_ = otherwise;
  }
  void note(const char* outcome) {
    if (tally_ != nullptr) ++(*tally_)[outcome];
  }

  void interrupt() {
    if (interruptible_ && choices_.percent(25)) step();
  }

  // False at the end of the input. An actor that is in the middle of a step takes no other.
  bool step() {
    if (steps_ == kMostSteps) return false;
    ++steps_;
    const std::size_t kind = choices_.weighted({1, 24, 24, 15});
    if (kind == 0) return false;
    Writer& writer = choices_.pick(writers_);
    bool& busy = kind == 3 ? reader_is_busy_ : writer.busy;
    if (std::exchange(busy, true)) return true;
    const bool outer = std::exchange(interruptible_, choices_.percent(40));
    if (kind == 1) {
      reserve(writer, choices_.between(1, choices_.percent(50) ? kMaxConditionsPerBlock : 4));
    } else if (kind == 2) {
      post_some(writer);
    } else {
      drain();
    }
    interruptible_ = outer;
    busy = false;
    return true;
  }

  void reserve(Writer& writer, std::uint32_t count) {
    const std::optional<std::uint64_t> first = mailbox_->reserve(*this, count);
    const std::uint64_t held = letters_.size() + count - released_;
    require(first.has_value() == (held <= Mailbox::kMessages),
            first ? "a reservation overfills the box" : "a reservation that fits is refused");
    note(!first ? "reserve: no room" : held == Mailbox::kMessages ? "reserve: last" : "reserve");
    if (!first || complaint_) return;
    require(*first == letters_.size(), "a ticket is skipped or repeated");
    for (; count > 0; --count) {
      writer.tickets.push_back(letters_.size());
      letters_.emplace_back();
    }
  }

  // One ticket, in any order, or all of them.
  void post_some(Writer& writer) {
    if (!writer.tickets.empty() && choices_.percent(40)) {
      post(writer, choices_.below(writer.tickets.size()));
      return;
    }
    while (!writer.tickets.empty()) post(writer, 0);
  }

  void post(Writer& writer, std::size_t position) {
    const std::uint64_t ticket = writer.tickets[position];
    writer.tickets.erase(writer.tickets.begin() + static_cast<std::ptrdiff_t>(position));
    const Letter letter{contents_.next(),
                        {contents_.next(), static_cast<std::uint32_t>(contents_.next()),
                         static_cast<CompletionType>(contents_.below(2))}};
    // Exactly sized, so that ASan sees a codec that strays.
    std::vector<std::byte> entry(codec_.entry_bytes);
    codec_.encode(letter.completion, entry.data());
    mailbox_->post(*this, ticket, letter.task, entry);
    letters_[ticket] = letter;
  }

  [[nodiscard]] bool is_posted(std::uint64_t ticket) const {
    return ticket < letters_.size() && letters_[ticket].has_value();
  }

  void receive(const Mailbox::Message& message) {
    require(is_posted(received_), "a message arrives that was not posted");
    interrupt();
    if (complaint_) return;
    const Letter letter = *letters_[received_++];
    require(message.entry_bytes == codec_.entry_bytes, "an entry is not of the chip's size");
    require(message.task == letter.task && codec_.decode(message.entry.data()) == letter.completion,
            "a message is not the one posted with its ticket");
    if (received_ > 2 * Mailbox::kMessages) note("drain: after two wraps");
  }

  void drain() {
    std::uint64_t due = received_;
    while (is_posted(due)) ++due;
    const bool any = mailbox_->drain(*this, [this](const auto& message) { receive(message); });
    require(received_ >= due, "a drain leaves a message that was ready");
    require(any == (received_ > released_), "a drain is wrong about whether there were messages");
    released_ = received_;
    note(any ? "drain" : "drain: nothing");
    if (!is_posted(received_) && is_posted(received_ + 1)) note("drain: held up by a ticket");
  }

  const CompletionCodec& codec_;
  props::Choices choices_;
  Tally* tally_;
  Random contents_{1};
  std::unique_ptr<Mailbox> mailbox_ = std::make_unique<Mailbox>();
  std::array<Writer, kWriters> writers_;
  // The model: one per ticket, empty until it is posted.
  std::vector<std::optional<Letter>> letters_;
  std::uint64_t received_ = 0;
  // Their room is free only once the drain has ended.
  std::uint64_t released_ = 0;
  std::uint32_t steps_ = 0;
  bool reader_is_busy_ = false;
  bool interruptible_ = false;
  Complaint complaint_;
};

// Any bytes decode, and what they decode to has one encoding, whatever the buffer held before.
Complaint check_codec(const CompletionCodec& codec, Input input) {
  std::vector<std::byte> first(codec.entry_bytes, std::byte{0xFF});
  copy_bytes(first.data(), std::as_bytes(input.first(std::min(input.size(), first.size()))));
  const Completion completion = codec.decode(first.data());
  std::vector<std::byte> second(codec.entry_bytes);
  codec.encode(completion, first.data());
  codec.encode(completion, second.data());
  if (first != second) return "encoding leaves some of an entry's old bytes";
  if (codec.decode(first.data()) != completion) return "an entry decodes to something else";
  return std::nullopt;
}

}  // namespace

Complaint examine_mailbox(Input input, Tally* tally) {
  for (const Arch* arch : architectures()) {
    Complaint complaint = check_codec(arch->completions, input);
    if (!complaint) complaint = Session(*arch, input, tally).run();
    if (complaint) return fmt::format("on {}: {}", arch->name, *complaint);
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
