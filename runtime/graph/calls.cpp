#include "runtime/graph/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "runtime/base/scope_exit.h"
#include "runtime/build/builder.h"
#include "runtime/graph/scratch.h"

namespace lockstep {
namespace {

std::unexpected<Error> invalid(std::string why) {
  return fail(ErrorCode::kInvalidProgram, std::move(why));
}

std::unexpected<Error> too_deep() {
  return invalid(
      fmt::format("graph calls nest more than {} deep; does a graph call itself?", kMaxGraphDepth));
}

// Whether a body may do this with a tensor that its call tagged so. It may read its own outputs.
bool is_within(Access tagged, Access done) {
  return tagged == done || tagged == Access::kReadWrite || tagged == Access::kWrite;
}

}  // namespace

struct GraphCalls::Nest {
  explicit Nest(const Builder& builder)
      : recorder(builder.arch(), builder.kernels(), image, labels, Level::kNode) {}

  Boundary boundary;
  std::string key;
  std::vector<ArgRecord> accesses;
  OwnedImage image;
  TaskLabels labels;
  Recorder recorder;
};

GraphCalls::GraphCalls(Builder& builder, HostBuild& build) : builder_(builder), build_(build) {}

GraphCalls::~GraphCalls() = default;

void GraphCalls::begin(std::uint64_t callable_hash, bool assumes_written) {
  callable_hash_ = callable_hash;
  assumes_written_ = assumes_written;
  past_a_limit_ = false;
  bodies_.clear();
  judged_.clear();
  build_.definitions.clear();
  build_.records = 0;
  build_.hits = 0;
}

Status GraphCalls::check_call(const Call& call) {
  if (!call.body) return invalid("its body is empty");
  const std::string_view name = call.identity.key.name;
  if (name.size() > kMaxNameBytes)
    return invalid(fmt::format("its key is over {} bytes", kMaxNameBytes));
  if (depth_ == kMaxGraphDepth) {
    past_a_limit_ = true;
    return too_deep();
  }
  if (name.empty()) return {};
  auto known = bodies_.find(name);
  if (known == bodies_.end()) known = bodies_.emplace(name, call.identity.body).first;
  if (known->second == call.identity.body) return {};
  return invalid("this run has used its key for another body; give each body its own key");
}

Result<GraphCalls::DefinitionPtr> GraphCalls::find_or_record(Nest& nest, const Call& call) {
  const GraphIdentity& identity = call.identity;
  const std::array<std::uint64_t, 4> fixed{callable_hash_, identity.body, identity.key.name.size(),
                                           identity.parameters.size()};
  nest.key.assign(records_at<const char>(fixed.data()), sizeof(fixed));
  nest.key += assumes_written_ ? 'a' : 'j';
  nest.key.append(identity.key.name);
  nest.key.append(records_at<const char>(identity.parameters.data()), identity.parameters.size());
  nest.boundary.append_to_key(nest.key);
  if (DefinitionPtr cached = cache_.find(nest.key)) {
    ++build_.hits;
    return cached;
  }
  ++build_.records;
  Result<DefinitionPtr> recorded = record(nest, call);
  if (recorded) cache_.add(nest.key, *recorded);
  return recorded;
}

Result<GraphCalls::DefinitionPtr> GraphCalls::record(Nest& nest, const Call& call) {
  nest.recorder.clear();
  nest.recorder.buffers().assume_written(assumes_written_);
  std::vector<Tensor> tensors;
  std::vector<TaskScalar> scalars;
  nest.boundary.mirror_in(nest.recorder, tensors, scalars);
  GraphBody graph(builder_, nest.recorder, tensors, scalars);
  call.body(graph);
  if (std::optional<Error> error = nest.recorder.take_error())
    return std::unexpected(std::move(*error));
  return Definition::compact(nest.recorder, nest.labels, call.identity.key.name,
                             nest.boundary.stretch_indices(), size32(scalars));
}

bool GraphCalls::replay_boundary_events(Recorder& caller, const Boundary& boundary,
                                        const Definition& definition) {
  Buffers& buffers = caller.buffers();
  const std::span<const Boundary::Stretch> stretches = boundary.stretches();
  std::bitset<kMaxCallTensors> unsettled;
  for (std::uint32_t index = 0; index < stretches.size(); ++index) {
    const Boundary::Stretch& stretch = stretches[index];
    const std::uint32_t buffer = buffers.index_of(boundary.tensors()[stretch.first_tensor]);
    if (buffers.is_all_written(buffer)) continue;
    if (buffer >= judged_.size()) judged_.resize(buffer + 1);
    const Judged now{buffers.build(), definition.id(), stretch.buffer, index, stretch.start};
    unsettled[index] = std::exchange(judged_[buffer], now) != now;
  }
  if (unsettled.none()) return true;
  for (const ArgRecord& event : definition.boundary_events) {
    if (!unsettled[event.buffer]) continue;
    const Boundary::Stretch& stretch = stretches[event.buffer];
    const Tensor view(buffers.build(), BufferId{stretch.buffer},
                      definition.view.image.layouts[event.layout()].layout,
                      stretch.start + event.offset);
    const ArgRecord record = buffers.record_of(view, event.access());
    if (writes(event.access())) {
      buffers.mark_written(record);
    } else if (!buffers.can_read(record)) {
      judged_.clear();
      return false;
    }
  }
  return true;
}

Status GraphCalls::apply(Recorder& caller, Nest& nest, const Definition& definition,
                         const TaskArgs& args) {
  caller.called_nodes() += definition.nodes;
  if (depth_ - 1 + definition.depth > kMaxGraphDepth || caller.called_nodes() > kMaxGraphNodes) {
    past_a_limit_ = true;
    if (caller.called_nodes() <= kMaxGraphNodes) return too_deep();
    return invalid(fmt::format("the graph calls expand to over {} nodes", kMaxGraphNodes));
  }
  Buffers& buffers = caller.buffers();
  nest.accesses.clear();
  for (std::size_t index = 0; index < args.tensors().size(); ++index) {
    const TaskArgs::TensorArg& arg = args.tensors()[index];
    const std::optional<Access> done = definition.accesses[index];
    const bool derived = arg.form == TaskArgs::TensorArg::Form::kDerived;
    if (derived && !done) continue;
    const Tensor& tensor = nest.boundary.tensors()[index];
    const ArgRecord record = buffers.record_of(tensor, derived ? *done : arg.access);
    if (done && !is_within(record.access(), *done)) {
      return fail(
          writes(record.access()) ? ErrorCode::kInvalidProgram : ErrorCode::kWriteToInput,
          fmt::format(
              "argument {}, a view of {}, was added with add_{}, but the body {} it; use add_inout",
              index, buffers.name_of_buffer(record.buffer), name_of(record.access()),
              writes(*done) ? "writes" : "reads"));
    }
    if (writes(record.access()) && !buffers.can_write(record)) {
      return std::unexpected(about_argument(index, buffers.why_unwritable(record)));
    }
    caller.note_access(nest.accesses.size(), tensor, record.access(), arg.no_dep);
    nest.accesses.push_back(record);
  }
  if (!definition.accepts(nest.boundary.scalars()))
    return invalid("a node's kernel refuses one of its scalars");
  if (!replay_boundary_events(caller, nest.boundary, definition)) {
    return fail(ErrorCode::kUninitializedRead, "a node reads elements that nothing has written");
  }
  return {};
}

void GraphCalls::refuse_as_inlined(Recorder& caller, const Boundary& boundary, const Call& call,
                                   Error otherwise) {
  // Only the top level knows the real tensors, and it will come back to a nested call.
  if (caller.level() == Level::kTask && !past_a_limit_) {
    const Recorder::AsNodes as_nodes(caller);
    GraphBody graph(builder_, caller, boundary.tensors(), call.args.scalars());
    call.body(graph);
  }
  caller.refuse(std::move(otherwise));
}

Submitted GraphCalls::submit(Recorder& caller, const Call& call) {
  if (caller.failed()) return {caller, TaskId::kNone, 0, 0};
  const TaskLabel label{call.args.name(), call.site};
  const auto blame = [&] {
    return caller.blame(describe_work(TaskKind::kGraph, std::span(&call.identity.key.name, 1)),
                        label);
  };
  Recorder::Draft draft = caller.start(TaskKind::kGraph);
  if (!caller.check_form_and_edges({TaskKind::kGraph}, call.args) ||
      !caller.accept(check_call(call))) {
    return blame();
  }
  if (depth_ == nests_.size()) nests_.push_back(std::make_unique<Nest>(builder_));
  Nest& nest = *nests_[depth_];
  ++depth_;
  const ScopeExit leave([this] { --depth_; });
  if (!nest.boundary.gather(caller, call.args)) return blame();

  DefinitionPtr definition;
  try {
    caller.set_in_call(true);
    const ScopeExit end_call([&] { caller.set_in_call(false); });
    Result<DefinitionPtr> found = find_or_record(nest, call);
    Status applied =
        found ? apply(caller, nest, **found, call.args) : std::unexpected(found.error());
    if (applied)
      definition = *std::move(found);
    else
      refuse_as_inlined(caller, nest.boundary, call, std::move(applied).error());
  } catch (...) {
    // In case the orchestration catches it and goes on.
    caller.refuse({ErrorCode::kInvalidProgram, "a graph's body threw an exception"});
    throw;
  }
  const auto append = [&](const TaskScalar& scalar) { return caller.append_scalar(scalar); };
  if (caller.failed() || !std::ranges::all_of(call.args.scalars(), append)) return blame();

  OwnedImage& image = caller.image();
  const BufferRecord* parameter = definition->view.image.buffers.data();
  for (const Boundary::Stretch& stretch : nest.boundary.stretches()) {
    const Access access =
        parameter++->direction == Direction::kIn ? Access::kRead : Access::kReadWrite;
    image.args.push_back(
        caller.buffers().record_of(nest.boundary.tensors()[stretch.first_tensor], access));
  }
  draft.task.blocks = size32(image.calls);
  image.calls.push_back({definition->id(), 0});
  caller.callees().push_back(std::move(definition));
  return caller.finish(draft, nest.accesses, call.args, call.site);
}

Status GraphCalls::finish(Recorder& top) {
  const auto append = [&section =
                           build_.image.definitions](const Definition& definition) -> Status {
    const std::span<const std::byte> bytes = definition.view.bytes();
    if (section.size() + bytes.size() > kMaxSectionRecords) {
      return invalid(fmt::format("the graphs' Definitions take over {} bytes", kMaxSectionRecords));
    }
    section.insert(section.end(), bytes.begin(), bytes.end());
    return {};
  };
  for (const DefinitionPtr& definition : top.callees())
    LOCKSTEP_TRY(visit_new_definitions(definition, build_.definitions, std::cref(append)));
  return place_call_heaps(top.image(), top.callees());
}

}  // namespace lockstep
