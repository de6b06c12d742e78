#include <fmt/core.h>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

using enum ErrorCode;

// One task of the scripted kernel, on an INOUT u32[4, 6].
struct Trial {
  explicit Trial(Session& owner) : session(owner), choices(owner.choices) {}

  // Runs it under one runtime, behind some other tasks, and perhaps in a graph.
  void run(const std::function<void(Submitter&, const Tensor&, TaskArgs&)>& add_arguments,
           Verdict verdict, const RunOptions& options) {
    const std::uint32_t before = choices.below(3);
    const bool in_graph = choices.percent(30);
    const auto submit = [&](Submitter& graph, const Tensor& tensor) {
      TaskArgs args = TaskArgs().name("trial");
      add_arguments(graph, tensor, args);
      graph.submit(session.scripted, args);
    };
    const auto orchestrate = [&](Orchestration& graph) {
      for (std::uint32_t task = 0; task < before; ++task)
        graph.submit_dummy(TaskArgs().name("other"));
      if (!in_graph) return submit(graph, graph.tensor(0));
      graph.submit_graph(
          {GraphKey("around"), 1, {}}, [&](GraphBody& body) { submit(body, body.tensor(0)); },
          TaskArgs().add_tensors(graph.tensor(0)));
    };
    if (verdict) {
      verdict->phrases.push_back((in_graph ? "node 0" : fmt::format("task {}", before)) +
                                 " \"trial\" (kernel \"scripted\", user_kernels.cpp:");
      if (in_graph) verdict->phrases.push_back(fmt::format("task {} (graph \"around\", ", before));
      verdict->phrases.emplace_back("\nNothing was copied back.");
    }
    // A registration of its own, since the body differs from one trial to the next.
    const CallableHandle callable =
        session.succeed(session.worker.register_callable({{Direction::kInOut}, 0, orchestrate}));
    Words actual = initial;
    const Result<RunReport> report =
        session.worker.run(RunArgs().inout("data", actual, {4, 6}), callable, options);
    session.succeed(session.worker.unregister(callable));
    if (session.expect(report, verdict)) require_equal(report->completed, before + 1, "the count");
    require_equal(actual, report ? expected : initial);
  }

  Session& session;
  props::Choices& choices;
  const Words initial = session.draw_words(24);
  Words expected = initial;
};

// Adds one to each element, or sets it to its position, or checks it.
template <class T>
void touch(const KernelContext& context, std::size_t arg, Access access, const Words& contents) {
  for (std::uint32_t at = 0; at < contents.size(); ++at) {
    if (access == Access::kWrite) context.output<T>(arg)(at / 2, at % 2) = static_cast<T>(at);
    if (access == Access::kReadWrite) context.inout<T>(arg)[at] += 1;
    if (access == Access::kReduce) context.reduction<T>(arg).add(at, 1);
    if (access != Access::kRead) continue;
    const View<const T> view = context.input<T>(arg);
    if (view(at / 2, at % 2) != static_cast<T>(contents[at]) || view.size() != contents.size() ||
        view.size(1) != 2 || view.is_contiguous() || view.data() != &view[0]) {
      throw std::logic_error("the view is wrong");
    }
  }
}

void access_a_tensor(Trial& trial) {
  props::Choices& choices = trial.choices;
  const std::array<const char*, 5> names{"", "input", "output", "inout", "reduction"};
  const std::uint32_t tag = choices.between(1, 4);
  const std::uint32_t use = choices.percent(50) ? choices.between(1, 4) : tag;
  const std::size_t arg = choices.percent(10) ? 1 : 0;
  const bool as_float = choices.percent(15);
  const std::uint32_t column = choices.below(3);
  Words contents;
  for (std::uint32_t at = 0; at < 8; ++at) {
    std::uint32_t& word = trial.expected[at / 2 * 6 + column + at % 2 * 3];
    contents.push_back(word);
    if (use != 1) word = use == 2 ? at : word + 1;
  }
  trial.session.script = [=](const KernelContext& context) {
    (as_float ? touch<float> : touch<std::uint32_t>)(context, arg, static_cast<Access>(use),
                                                     contents);
  };
  const bool has_predicate = choices.percent(30);
  Verdict verdict =
      only_if(as_float, bad_program("it uses tensor 0 as f32, but the tensor is u32[4, 2]"));
  if (tag != use && tag != 3) {
    verdict = bad_program(
        fmt::format("it uses tensor 0 as its {0}, but the task added it with add_{1}; use add_{0}",
                    names[use], names[tag]));
  }
  if (arg == 1) verdict = bad_program("it asks for tensor 1, but the task has 1");
  trial.run(
      [&](Submitter& graph, const Tensor& data, TaskArgs& args) {
        args.add(data.slice(1, column, 6, 3), static_cast<Access>(tag));
        // Its operands are not the kernel's.
        if (has_predicate)
          args.only_if(graph.allocate({DType::kU8, {1}, "", 1}), Comparison::kEqual, 1);
      },
      verdict, trial.session.draw_options());
}

void read_a_scalar(Trial& trial) {
  const auto value = one_of(trial.choices, {0.0, -128.0, 127.0, 128.0, -129.0, 0.5});
  const std::size_t index = trial.choices.weighted({0, 4, 1});
  trial.session.script = [=](const KernelContext& context) {
    context.inout<std::uint32_t>(0)[0] = 1000 + context.scalar<std::int8_t>(index) +
                                         static_cast<int>(context.scalar<float>(0)) +
                                         (context.scalar<bool>(1) ? 500 : 0);
  };
  trial.expected[0] = static_cast<std::uint32_t>(1007 + value + (value != 0 ? 500 : 0));
  trial.run([&](Submitter&, const Tensor& data,
                TaskArgs& args) { args.add_inout(data).add_scalar(7U, value); },
            index == 2
                ? bad_program("it asks for scalar 2, but the task has 2")
                : only_if(value > 127 || value < -128 || value == 0.5,
                          bad_program(fmt::format(
                              "it reads scalar 1 as an integer type that cannot hold {}", value))),
            trial.session.draw_options());
}

void throw_in_a_block(Trial& trial) {
  const std::uint32_t blocks = one_of(trial.choices, {1U, 3U, 100U});
  const std::uint32_t block = trial.choices.below(blocks);
  const std::uint32_t what = trial.choices.below(4);
  trial.session.script = [=](const KernelContext& context) {
    if (context.block_index() != block || context.block_count() != blocks) return;
    if (what == 0) throw KernelError(kIoError, "its own code");
    if (what == 1) throw std::out_of_range("its own words");
    if (what == 2) throw std::bad_alloc();
    throw 42;
  };
  auto verdicts = std::array{
      failure(kIoError, ": its own code"), failure(kKernelFailed, ": its own words"),
      failure(kOutOfMemory, ": no host memory"), failure(kKernelFailed, "not a std::exception")};
  if (blocks > 1) verdicts[what].phrases.push_back(fmt::format("), block {}: ", block));
  trial.run(
      [&](Submitter&, const Tensor& data, TaskArgs& args) { args.add_inout(data).blocks(blocks); },
      verdicts[what], trial.session.draw_options());
}

void overrun(Trial& trial) {
  RunOptions options = trial.session.draw_options();
  options.kernel_timeout = std::chrono::nanoseconds(1);
  if (!options.seed) options.seed = 0;
  options.schedule.faults = {{KernelFault::Kind::kHangs, 0}};
  trial.session.script = [](const KernelContext&) {};
  trial.run([](Submitter&, const Tensor&, TaskArgs&) {},
            failure(kKernelTimeout, "timeout of 1e-09 s"), options);
}

void copy_later(Trial& trial) {
  props::Choices& choices = trial.choices;
  const bool whole = choices.percent(25);
  const std::uint32_t begin = whole ? 0 : choices.below(8);
  const std::uint32_t end = whole ? 12 : choices.between(6, 13);
  const std::uint32_t mistake = static_cast<std::uint32_t>(choices.weighted({6, 1, 1, 1, 1}));
  trial.session.script = [=](const KernelContext& context) {
    const std::size_t to = mistake == 3 ? 2 : mistake == 4 ? 1 : 0;
    whole ? context.copy_async(to, 1) : context.copy_async(to, 1, begin, end);
  };
  // From the lower half, in order, to the transpose of the upper half.
  for (std::uint32_t at = begin; at < std::min(end, 12U); ++at)
    trial.expected[at % 2 * 6 + at / 2] = trial.initial[12 + at];
  const std::array<Verdict, 5> verdicts{
      only_if(begin > end || end > 12,
              failure(kViewOutOfBounds,
                      fmt::format("it copies elements {}:{} of u32[6, 2]", begin, end))),
      bad_program("it copies u32[2, 6] to u32[6, 2]"),
      bad_program("it copies i32[6, 2] to u32[6, 2]"), bad_program("it asks for tensor 2"),
      bad_program("it uses tensor 1 as its output")};
  trial.run(
      [&](Submitter& graph, const Tensor& data, TaskArgs& args) {
        const Tensor lower = data.slice(0, 2, 4);
        args.add_inout(data.slice(0, 0, 2).transpose())
            .add_input(mistake == 1   ? lower
                       : mistake == 2 ? graph.allocate({DType::kI32, {6, 2}, "", 0})
                                      : lower.reshape({6, 2}));
      },
      verdicts[mistake], trial.session.draw_options());
}

void set_conditions(Trial& trial) {
  props::Choices& choices = trial.choices;
  const std::uint32_t conditions = one_of(choices, {1U, 2U, 64U, 65U});
  const DType dtype = one_of(choices, {DType::kU32, DType::kU32, DType::kI32, DType::kF32});
  const Access tag =
      one_of(choices, {Access::kRead, Access::kReadWrite, Access::kReduce, Access::kWrite});
  const std::size_t position = choices.below(3);
  const std::size_t arg = choices.weighted({9, 1});
  trial.session.script = [=](const KernelContext& context) {
    for (std::uint32_t left = conditions; left > 0; --left)
      context.complete_when_at_least(arg, position, 5);
  };
  Verdict verdict = only_if(conditions > 64, bad_program("it sets over 64 completion conditions"));
  if (position == 2)
    verdict = failure(kViewOutOfBounds, "it waits for element 2 of tensor 0, which has 2");
  if (dtype == DType::kF32)
    verdict = bad_program("it uses tensor 0 as u32, but the tensor is f32[2]");
  if (tag == Access::kWrite) verdict = bad_program("it uses tensor 0 as its input");
  if (arg == 1) verdict = bad_program("it asks for tensor 1");
  trial.run([&](Submitter& graph, const Tensor&,
                TaskArgs& args) { args.add(graph.allocate({dtype, {2}, "", 5}), tag); },
            verdict, trial.session.draw_options());
}

void call_the_worker(Trial& trial) {
  Worker& worker = trial.session.worker;
  const std::uint32_t call = trial.choices.below(4);
  trial.session.script = [&worker, call](const KernelContext&) {
    const auto pass_on = [](const auto& result) {
      if (!result) throw KernelError(result.error().code, result.error().message);
    };
    if (call == 0) pass_on(worker.malloc(8));
    if (call == 1) pass_on(worker.replay());
    if (call == 2) pass_on(worker.submit({}, [](Orchestration&) {}));
    if (call == 3) pass_on(worker.register_callable({}));
  };
  trial.run([](Submitter&, const Tensor&, TaskArgs&) {},
            failure(kInvalidState, "in the middle of a run"), trial.session.draw_options());
}

}  // namespace

void run_a_user_kernel(Session& session) {
  Trial trial(session);
  one_of(session.choices, {access_a_tensor, access_a_tensor, read_a_scalar, throw_in_a_block,
                           overrun, copy_later, set_conditions, call_the_worker})(trial);
}

}  // namespace lockstep::fuzz::api
