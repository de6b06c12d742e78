#include "fuzz/api/session.h"

#include <fmt/core.h>

#include "fuzz/support/results.h"

namespace lockstep::fuzz::api {
namespace {

const Arch& draw_arch(props::Choices& choices) {
  return *architectures()[choices.below(architectures().size())];
}

}  // namespace

void require(bool holds, std::string_view claim, Site site) {
  if (!holds) throw Violation{fmt::format("{} ({})", claim, describe_site(site))};
}

void require_equal(std::uint64_t actual, std::uint64_t expected, std::string_view what, Site site) {
  if (actual != expected)
    require(false, fmt::format("{} is {}, not {}", what, actual, expected), site);
}

void require_equal(const Words& actual, const Words& expected, Site site) {
  require_equal(actual.size(), expected.size(), "the number of elements", site);
  for (std::size_t at = 0; at < actual.size(); ++at) {
    if (actual[at] != expected[at])
      require_equal(actual[at], expected[at], fmt::format("element {}", at), site);
  }
}

Session::Session(Input input, Tally* tally)
    : choices(input),
      worker(draw_arch(choices),
             {.faults = [this](DriverCall call) { return faults.fails(call); }}),
      builtins(certain(register_builtins(worker.kernels()))),
      tally_(tally) {
  const auto follow_script = [this](const KernelContext& context) { script(context); };
  noop = certain(worker.register_kernel("noop", CoreType::kAny, [](const KernelContext&) {}));
  failing = certain(worker.register_kernel("failing", CoreType::kAny, [](const KernelContext&) {
    throw std::runtime_error("as planned");
  }));
  scripted = certain(worker.register_kernel("scripted", CoreType::kAny, follow_script));
  peer = certain(worker.register_kernel(
      {"peer", CoreType::kAny, follow_script, std::nullopt, /*waits_for_peers=*/true}));
}

RunOptions Session::draw_options(Runtime runtime) {
  RunOptions options{.runtime = runtime};
  if (choices.percent(4)) {
    options.threads = choices.between(1, 3);
  } else {
    options.seed = choices.below(1 << 16);
    options.schedule.strategy = static_cast<Strategy>(choices.weighted({6, 1, 1}));
  }
  if (choices.percent(50)) options.aicpu_threads = choices.between(2, worker.arch().aicpu_threads);
  if (!choices.percent(20)) options.poison = choices.below(256);
  options.trace = choices.percent(25);
  options.trace_level = static_cast<TraceLevel>(choices.below(3));
  if (choices.percent(70)) options.rings = each_ring({512, 1 << 20, 2048});
  return options;
}

Words Session::draw_words(std::size_t count) {
  Random random(choices.below(256));
  Words words(count);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(random.next());
  return words;
}

void Session::compare(const Error* error, const Verdict& verdict, Site site) {
  if (tally_ != nullptr)
    ++(*tally_)[fmt::format("{}: {}", episode,
                            error != nullptr ? name_of(error->code) : "success")];
  if (error == nullptr && !verdict) return;
  const auto refute = [&](const std::string& expected) {
    require(false,
            fmt::format("expected {}, got {}", expected,
                        error != nullptr ? to_string(*error) : "success"),
            site);
  };
  if (!verdict) return refute("success");
  if (error == nullptr || error->code != verdict->code) {
    return refute(fmt::format("{} {}", name_of(verdict->code),
                              verdict->phrases.empty() ? "" : verdict->phrases.front()));
  }
  for (const std::string& phrase : verdict->phrases) {
    if (!error->message.contains(phrase)) refute("the words '" + phrase + "'");
  }
}

void Session::check_still_works() {
  episode += ", afterwards";
  Words word{40};
  const auto add_two = [this](Orchestration& graph) {
    graph.submit(builtins.add_scalar,
                 TaskArgs().add_input(graph.tensor(0)).add_output(graph.tensor(0)).add_scalar(2));
  };
  const RunReport report =
      succeed(worker.run(RunArgs().inout("word", word), add_two, draw_options()));
  require_equal(report.completed, 1, "the count");
  require_equal(word, {42});
}

}  // namespace lockstep::fuzz::api
