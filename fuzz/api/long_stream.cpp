#include <fmt/core.h>

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz::api {
namespace {

constexpr std::uint32_t kWords = 24;
constexpr std::uint32_t kDeepest = 5;

// The least rings that fit, by the rules of docs/streaming.md.
class Needs {
 public:
  void open() { firsts_.emplace_back(); }
  void close() { firsts_.pop_back(); }
  void take_slot() { take(0, 1, &RingSize::slots); }
  void take_bytes(std::uint64_t bytes) { take(1, (bytes + 63) / 64 * 64, &RingSize::heap_bytes); }
  [[nodiscard]] const RingSizes& sizes() const { return sizes_; }

 private:
  void take(std::size_t resource, std::uint64_t amount, std::uint64_t RingSize::* member) {
    const std::size_t ring = std::min<std::size_t>(firsts_.size() - 1, 3);
    std::uint64_t& taken = taken_[ring].*member;
    firsts_.back()[resource] = firsts_.back()[resource].value_or(taken);
    taken += amount;
    for (std::size_t depth = ring; depth < firsts_.size(); ++depth) {
      if (const auto first = firsts_[depth][resource])
        sizes_[ring].*member = std::max(sizes_[ring].*member, taken - *first);
    }
  }

  // By open scope: where its first slot and its first block lie in all that its ring has given.
  std::vector<std::array<std::optional<std::uint64_t>, 2>> firsts_{1};
  RingSizes taken_;
  RingSizes sizes_;
};

// Writes a random program and works out its meaning, a step at a time. Two with one seed write the
// same program. Without an orchestration it only does the working out.
class Author {
 public:
  Author(const Session& session, std::uint64_t seed, std::uint32_t steps, Words initial,
         Orchestration* graph)
      : session_(session), choices_(seed), steps_left_(steps), graph_(graph) {
    arrays_.push_back({graph != nullptr ? graph->tensor(0) : Tensor(), std::move(initial)});
  }

  void write() {
    while (steps_left_ > 0) choices_.percent(3) ? step(0) : scope(1);
  }

  [[nodiscard]] const Words& result() const { return arrays_.front().words; }

  Needs needs;
  std::uint32_t tasks = 0;
  // The first temporary whose scope has closed, and its name.
  std::optional<std::pair<Tensor, std::string>> ended;

 private:
  struct Array {
    Tensor tensor;
    Words words;
    std::string name;
  };
  // Some elements of an array in scope.
  struct Part {
    Array& array;
    std::uint32_t start;
    std::uint32_t count;
    std::uint32_t step;

    [[nodiscard]] Tensor view() const {
      return array.tensor.slice(0, start, start + (count - 1) * step + 1, step);
    }
    std::uint32_t& operator[](std::uint32_t at) const { return array.words[start + at * step]; }
  };

  Part draw_part(Array& array, std::uint32_t count) {
    const std::uint32_t step = choices_.between(1, 2);
    return {array, choices_.below(array.words.size() - (count - 1) * step), count, step};
  }

  void scope(std::uint32_t depth) {
    const std::size_t outer_arrays = arrays_.size();
    needs.open();
    const std::unique_ptr<Scope> guard(graph_ != nullptr ? new Scope(graph_->scope()) : nullptr);
    for (std::uint32_t left = choices_.between(1, 3); left > 0 && steps_left_ > 0; --left)
      depth < kDeepest&& choices_.percent(nesting_) ? scope(depth + 1) : step(depth);
    needs.close();
    if (!ended && arrays_.size() > outer_arrays)
      ended = {arrays_.back().tensor, arrays_.back().name};
    arrays_.resize(outer_arrays);
  }

  void step(std::uint32_t depth) {
    --steps_left_;
    const std::size_t kind =
        choices_.weighted({8, depth == 0 ? 1U : 4U, graphs_, elements_, elements_, 1});
    if (kind == 1) return allocate();
    const std::uint32_t count = kind == 3 || kind == 4 ? 1 : choices_.between(1, 8);
    const Part target = draw_part(choices_.pick(arrays_), count);
    if (kind == 3) {
      if (graph_ == nullptr) return;
      const Scalar value = graph_->get(target.view());
      if (!graph_->failed()) require_equal(value.bits(), target[0], "an element in mid-stream");
    } else if (kind == 4) {
      target[0] = choices_.below(1000);
      if (graph_ != nullptr) graph_->set(target.view(), target[0]);
    } else if (kind == 5) {
      submit(session_.noop, [&] {
        return TaskArgs().add_input(target.array.tensor).blocks(3).after(first_task_);
      });
    } else {
      add(target, draw_part(choices_.pick(arrays_), count), kind == 2);
    }
  }

  void allocate() {
    Array array{{},
                Words(one_of(choices_, {16U, 17U, 200U}), choices_.below(1000)),
                fmt::format("t{}", steps_left_)};
    needs.take_bytes(4 * array.words.size());
    if (graph_ != nullptr)
      array.tensor =
          graph_->allocate({DType::kU32, {array.words.size()}, array.name, array.words[0]});
    arrays_.push_back(std::move(array));
  }

  template <class MakeArgs>
  void submit(KernelId kernel, const MakeArgs& make_args) {
    needs.take_slot();
    ++tasks;
    const bool early = choices_.percent(30);
    if (graph_ == nullptr) return;
    const TaskId id = graph_->submit(kernel, make_args().allow_early_dispatch(early)).id();
    first_task_ = first_task_.value_or(id);
  }

  // target += source + constant, by way of a temporary unless the two cannot overlap.
  void add(const Part& target, const Part& source, bool in_graph) {
    const Builtins& kernels = session_.builtins;
    const bool is_direct = !in_graph && &target.array != &source.array;
    const std::uint32_t constant = is_direct ? 0 : choices_.below(4);
    Words sums;
    for (std::uint32_t at = 0; at < source.count; ++at) sums.push_back(source[at] + constant);
    for (std::uint32_t at = 0; at < source.count; ++at) target[at] += sums[at];
    if (in_graph) return call(target, source, constant);
    if (is_direct) {
      const bool reduces = choices_.percent(40);
      return submit(reduces ? kernels.reduce_add : kernels.accumulate, [&] {
        return TaskArgs()
            .add(target.view(), reduces ? Access::kReduce : Access::kReadWrite)
            .add_input(source.view());
      });
    }
    needs.take_bytes(4 * source.count);
    const Tensor sum =
        graph_ != nullptr ? graph_->allocate({DType::kU32, {source.count}}) : Tensor();
    submit(kernels.add_scalar, [&] {
      return TaskArgs().add_input(source.view()).add_output(sum).add_scalar(constant);
    });
    submit(kernels.accumulate, [&] { return TaskArgs().add_inout(target.view()).add_input(sum); });
  }

  void call(const Part& target, const Part& source, std::uint32_t constant) {
    needs.take_slot();
    ++tasks;
    needs.open();
    needs.take_bytes(4 * source.count);
    needs.close();
    if (graph_ == nullptr) return;
    graph_->submit_graph(
        [](GraphBody& body, Builtins kernels, std::uint32_t addend) {
          const Tensor sum = body.allocate({DType::kU32, body.tensor(1).shape()});
          body.submit(kernels.add_scalar,
                      TaskArgs().add_input(body.tensor(1)).add_output(sum).add_scalar(addend));
          body.submit(kernels.accumulate, TaskArgs().add_inout(body.tensor(0)).add_input(sum));
        },
        TaskArgs().add_tensors(target.view(), source.view()), session_.builtins, constant);
  }

  const Session& session_;
  props::Choices choices_;
  std::uint32_t steps_left_;
  Orchestration* graph_;
  const std::uint32_t nesting_ = one_of(choices_, {0U, 20U, 50U});
  const std::uint32_t graphs_ = one_of(choices_, {0U, 1U, 12U});
  const std::uint32_t elements_ = one_of(choices_, {0U, 0U, 1U});
  std::vector<Array> arrays_;
  std::optional<TaskId> first_task_;
};

// Takes a little from a size that is more than 1, and gives the deadlock that follows.
Verdict shrink_one(props::Choices& choices, const RingSizes& needed, RingSizes& rings) {
  const std::uint32_t ring = choices.below(kRings);
  const bool is_heap = choices.percent(50);
  const auto member = is_heap ? &RingSize::heap_bytes : &RingSize::slots;
  const std::uint64_t enough = needed[ring].*member;
  if (enough < 2) return std::nullopt;
  rings[ring].*member = enough - 1;
  return failure(ErrorCode::kDeadlock, fmt::format(", and ring {} has {} in all", ring, enough - 1),
                 fmt::format("a {} of {}{} for ring {}", is_heap ? "heap" : "window", enough,
                             is_heap ? " bytes" : "", ring));
}

}  // namespace

void stream_at_length(Session& session) {
  props::Choices& choices = session.choices;
  const std::uint64_t seed = choices.below(1 << 24);
  const std::uint32_t steps =
      std::array{20U, 100U, 400U, 3000U}[choices.weighted({130, 100, 24, 2})];
  const Words initial = session.draw_words(kWords);
  Author plan(session, seed, steps, initial, nullptr);
  plan.write();
  const RingSizes& needed = plan.needs.sizes();

  RunOptions options = session.draw_options(Runtime::kStreaming);
  const std::uint32_t slack = one_of(choices, {0U, 0U, 1U, 20U});
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    options.rings[ring] = {std::max<std::uint64_t>(needed[ring].slots + slack, 1),
                           std::max<std::uint64_t>(needed[ring].heap_bytes + 100 * slack, 1),
                           one_of(choices, {1U, 3U, 64U})};
  }
  Verdict verdict = choices.percent(15) ? shrink_one(choices, needed, options.rings) : std::nullopt;
  // However long ago it ended, it is refused by name.
  const bool uses_ended = !verdict && plan.ended && choices.percent(10);
  if (uses_ended)
    verdict =
        bad_program("\"" + plan.ended->second + "\", the first at [0], after its scope closed");

  Words words = initial;
  bool was_cut_short = false;
  const auto orchestrate = [&](Orchestration& graph) {
    Author author(session, seed, steps, initial, &graph);
    author.write();
    was_cut_short = graph.failed();
    if (uses_ended) graph.submit_dummy(TaskArgs().add_input(author.ended->first));
  };
  const Result<RunReport> report =
      session.worker.run(RunArgs().inout("words", words), orchestrate, options);
  if (verdict && was_cut_short) verdict->phrases.back() = "it takes at least ";
  if (session.expect(report, verdict)) require_equal(report->completed, plan.tasks, "the count");
  require_equal(words, report ? plan.result() : initial);
  if (was_cut_short || uses_ended) return;
  const RingUse use = session.worker.last_ring_use();
  require(use.needed == needed, "the rings' needs are wrong");
  for (std::uint32_t ring = 0; ring < kRings && report; ++ring) {
    for (const auto member : {&RingSize::slots, &RingSize::heap_bytes, &RingSize::dependencies}) {
      require(use.peak[ring].*member >= needed[ring].*member &&
                  use.peak[ring].*member <= options.rings[ring].*member,
              "a ring's peak is outside its need and its size");
    }
  }
}

}  // namespace lockstep::fuzz::api
