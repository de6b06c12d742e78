#include "runtime/pto/session.h"

#include <fmt/core.h>

#include <cstdio>
#include <thread>

#include "runtime/graph/definition.h"
#include "runtime/packet/task_label.h"

namespace lockstep::pto {
namespace {

// Calls in a row that can lead nowhere, before the orchestration is taken out of its loop.
constexpr std::uint64_t kMostIdleCalls = 1'000'000;
constexpr std::uint64_t kPollsBetweenTurns = 1024;

// In the order of abi::Work.
constexpr std::array kStepKinds{Step::Kind::kKernels, Step::Kind::kDummy, Step::Kind::kAllocation};

}  // namespace

template <class Returned, class... Taken, Returned (Session::*kMember)(Taken...)>
struct Session::Entry<kMember> {
  static Returned call(void* run, Taken... taken) noexcept {
    Session& session = *static_cast<Session*>(run);
    try {
      return (session.*kMember)(taken...);
    } catch (...) {
      session.escaped_ = std::current_exception();
      return Returned();
    }
  }
};

Session::Session(Orchestration& top, const LoadedOrchestration& code, Kernels& kernels,
                 const RunInputs& inputs, Observations& observed)
    : top_(top),
      code_(code),
      kernels_(kernels),
      inputs_(inputs),
      observed_(observed),
      visit_(kernels.monitor(), Monitor::Activity::kOrchestration, code.name),
      player_(top, inputs.directions.size()) {}

// The runtime applies what was set itself, after checking what was read.
Session::~Session() {
  for (std::size_t index = overwritten_.size(); index-- > 0;) {
    const Overwritten& old = overwritten_[index];
    std::memcpy(old.element, &old.bits, old.width);
  }
}

void Session::orchestrate() {
  if (top_.failed()) return;
  std::vector<abi::Descriptor> tensors;
  for (const RunTensor& tensor : inputs_.staged.tensors()) {
    const std::size_t index = tensors.size();
    // On the device an empty tensor may have its neighbour's address.
    const bool is_on_device = top_.is_streamed() && !tensor.destination.empty();
    const Buffer& buffer = space_.add_argument(
        tensor.name, inputs_.directions[index], top_.tensor(index).layout(),
        is_on_device ? top_.memory_of_argument(index) : tensor.destination.data());
    tensors.push_back(buffer.descriptor);
    if (buffer.number == inputs_.poisoning.watched) {
      observed_.watched_name = buffer.name;
      observed_.watched_is_output = true;
    }
  }
  std::vector<std::uint64_t> scalars;
  for (const Scalar scalar : inputs_.staged.scalars()) scalars.push_back(scalar.bits());

  const abi::Table table{this,
                         tensors.data(),
                         scalars.data(),
                         static_cast<std::int32_t>(tensors.size()),
                         static_cast<std::int32_t>(scalars.size()),
                         inputs_.least_logged,
                         Entry<&Session::submit>::call,
                         Entry<&Session::begin_graph>::call,
                         Entry<&Session::end_graph>::call,
                         Entry<&Session::begin_scope>::call,
                         Entry<&Session::end_scope>::call,
                         Entry<&Session::get>::call,
                         Entry<&Session::set>::call,
                         Entry<&Session::poll>::call,
                         Entry<&Session::clusters>::call,
                         Entry<&Session::expect_arguments>::call,
                         Entry<&Session::fatal>::call,
                         Entry<&Session::is_fatal>::call,
                         Entry<&Session::log>::call};
  abi::Thrown thrown;
  // The reference's host-built runtime never asks for the configuration.
  const bool returned =
      code_.guard(code_.entry, top_.is_streamed() ? code_.config : nullptr, &table, &thrown);
  observed_.buffers = space_.numbered();
  const bool is_sound = goes_on();
  if (escaped_) std::rethrow_exception(escaped_);
  if (!is_sound || returned) return;
  top_.refuse({ErrorCode::kInvalidProgram,
               fmt::format("the orchestration {} threw: {}", in_quotes(code_.name),
                           static_cast<const char*>(thrown.text))});
}

bool Session::goes_on() {
  if (runner_) [[unlikely]] {
    runner_.reset();
    kernels_.stragglers().hurry(false);
    if (!escaped_) escaped_ = runner_escaped_;
  }
  return !escaped_ && !top_.failed();
}

bool Session::is_fatal() { return !is_watching() && !goes_on(); }

bool Session::may_linger() { return ++idle_calls_ < kMostIdleCalls; }

Destination Session::destination() {
  return tape_ ? Destination{tape_->nodes(), &*tape_, nodes_before_} : Destination{tasks_};
}

std::string Session::site_of(abi::Site site) { return site_text(kernels_.notes().intern(site)); }

void Session::refuse_task(std::string_view what, const Error& error) {
  std::string task = describe_task(tape_ ? Level::kNode : Level::kTask, destination().number, what,
                                   {.site = step_.site});
  if (tape_)
    task.insert(0, describe_task(Level::kTask, tasks_, "graph", {.site = tape_->site()}) + ": ");
  top_.refuse({error.code, fmt::format("{}: {}", task, error.message)});
}

PTO2TaskId Session::take_step() {
  visit_.beat();
  idle_calls_ = 0;
  if (tape_) {
    const std::uint32_t node = nodes_before_ + tape_->nodes();
    tape_->add(step_, translation_.constants());
    return step_.is_task() ? PTO2TaskId{kNodeIds | node} : PTO2TaskId::invalid();
  }
  const TaskId id = player_.play(step_);
  if (!step_.is_task() || top_.failed()) return PTO2TaskId::invalid();
  ++tasks_;
  return {std::to_underlying(id)};
}

void Session::submit(abi::Work work, const std::int32_t* kernels, const abi::TaskArguments* args,
                     abi::Site site, abi::Outputs* outputs) {
  if (!goes_on()) return;
  const std::span<const std::int32_t, kLanes> ids(kernels, kLanes);
  step_.reset(kStepKinds[std::to_underlying(work)], kernels_.notes().intern(site));
  if (const Status made = translation_.of_task(ids, *args, destination(), step_); !made) {
    refuse_task(work == abi::Work::kKernels ? translation_.describe_kernels(ids)
                : work == abi::Work::kDummy ? "dummy"
                                            : "allocation",
                made.error());
    return;
  }
  outputs->id = take_step();
  if (outputs->id.is_invalid()) return;
  for (std::uint32_t arg = 0; arg < args->tensor_count; ++arg) {
    if (!step_.operands[arg].is_new) continue;
    Buffer& buffer = space_.add_temporary(std::move(step_.buffers[outputs->count].name),
                                          step_.operands[arg].layout);
    buffer.starts_undefined = !args->tensors[arg].request->has_initial_value;
    buffer.descriptor.owner_task_id = outputs->id;
    buffer.descriptor.manual_dep = args->tensors[arg].request->manual_dep;
    outputs->tensors[outputs->count++] = &buffer.descriptor;
    if (buffer.number == inputs_.poisoning.watched) {
      observed_.watched_name = fmt::format("{} at {}", buffer.name, site_text(step_.site));
    }
  }
}

// A call inside a body, which the reference refuses, runs in place between two barriers.
void Session::begin_graph(std::uint64_t key, const abi::TaskArguments* args, abi::Site site) {
  if (!goes_on()) return;
  step_.reset(Step::Kind::kDummy, kernels_.notes().intern(site));
  Status made = translation_.of_call(*args, destination(), step_);
  if (made && calls_.size() == kMaxGraphDepth) {
    made = fail(ErrorCode::kInvalidProgram, "graph calls nest too deep; does a graph call itself?");
  }
  if (!made) {
    refuse_task("graph", made.error());
    return;
  }
  calls_.push_back(scopes_.size());
  if (tape_) {
    tape_->add_barrier(step_.site);
  } else {
    tape_.emplace(step_, space_.size(), std::span(args->scalars, args->scalar_count));
    graph_key_ = key;
  }
}

PTO2TaskId Session::end_graph(bool body_returned) {
  if (!goes_on()) return PTO2TaskId::invalid();
  while (scopes_.size() > calls_.back()) end_scope();
  calls_.pop_back();
  if (!calls_.empty()) {
    tape_->add_barrier(tape_->site());
    return {kNodeIds | (nodes_before_ + tape_->nodes() - 1)};
  }
  // What a body submitted before it threw stays submitted, as it would without the call.
  const TaskId id = tape_->submit(top_, player_);
  if (inputs_.keeps_boundaries) observed_.boundaries[tasks_] = tape_->boundary();
  if (body_returned) {
    const std::optional<std::uint32_t> undeclared = tape_->undeclared();
    observed_.note_call(graph_key_, tasks_, *tape_,
                        undeclared ? &space_.at(*undeclared).name : nullptr);
  }
  space_.pop_to(tape_->first_local());
  nodes_before_ += tape_->nodes();
  tape_.reset();
  ++tasks_;
  return top_.failed() ? PTO2TaskId::invalid() : PTO2TaskId{std::to_underlying(id)};
}

void Session::begin_scope(bool manual, abi::Site site) {
  if (!goes_on()) return;
  step_.reset(manual ? Step::Kind::kOpenManualScope : Step::Kind::kOpenScope,
              kernels_.notes().intern(site));
  scopes_.push_back(space_.size());
  take_step();
}

void Session::end_scope() {
  if (!goes_on()) return;
  if (scopes_.size() == (calls_.empty() ? 0 : calls_.back())) {
    top_.refuse({ErrorCode::kInvalidProgram, "rt_scope_end() is called with no scope open"});
    return;
  }
  step_.reset(Step::Kind::kCloseScope, {});
  space_.pop_to(scopes_.back());
  scopes_.pop_back();
  take_step();
}

// The tasks run on another thread, so that the orchestration sees kernels that have not returned.
bool Session::poll(abi::Site site) {
  if (is_watching()) {
    std::this_thread::yield();
    return true;
  }
  if (!goes_on()) return may_linger();
  if (top_.is_streamed() && std::exchange(tasks_let_run_, tasks_) != tasks_) {
    kernels_.stragglers().hurry(true);
    runner_.emplace(kernels_.threads(), 1, [this](std::size_t) {
      try {
        top_.let_tasks_run();
      } catch (...) {
        runner_escaped_ = std::current_exception();
      }
    });
    return true;
  }
  // It may have raised a counter through a pointer.
  if (idle_calls_ % kPollsBetweenTurns == kPollsBetweenTurns - 1) top_.let_tasks_run();
  if (may_linger()) return true;
  const bool streamed = top_.is_streamed();
  top_.refuse({streamed ? ErrorCode::kDeadlock : ErrorCode::kHostElementAccess,
               fmt::format("the orchestration polls memory at {}, but {}", site_of(site),
                           streamed ? "no task is left that could change it"
                                    : "no task runs until a host-built orchestration ends")});
  return false;
}

std::int32_t Session::clusters() {
  observed_.asked_for_core_count = true;
  return static_cast<std::int32_t>(top_.cluster_count());
}

void Session::expect_arguments(std::int32_t count) {
  const std::size_t given = inputs_.staged.tensors().size() + inputs_.staged.scalars().size();
  if (std::cmp_less_equal(count, given)) return;
  top_.refuse({ErrorCode::kInvalidProgram,
               fmt::format("the orchestration {} expects {} tensors and scalars, and is given {}",
                           in_quotes(code_.name), count, given)});
}

void Session::fatal(std::int32_t code, const char* text, abi::Site site) {
  if (!goes_on()) return;
  top_.refuse(
      {ErrorCode::kInvalidProgram, fmt::format("the orchestration reports fatal error {} at {}: {}",
                                               code, site_of(site), text)});
}

void Session::log(abi::LogLevel level, const char* text, abi::Site site) {
  constexpr std::array kLevelNames{"debug", "info", "timing", "warning", "error"};
  const std::string line =
      fmt::format("{}: {}: {}\n", site_of(site), kLevelNames[std::to_underlying(level)], text);
  std::fputs(line.c_str(), stderr);
}

}  // namespace lockstep::pto
