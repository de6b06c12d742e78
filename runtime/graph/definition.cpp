#include "runtime/graph/definition.h"

#include <algorithm>

#include "runtime/graph/scratch.h"

namespace lockstep {
namespace {

bool depends_on_scalars(const Definition& definition, const TaskRecord& node) {
  if (std::ranges::none_of(definition.view.image.scalars_of(node), &ScalarRecord::from_boundary))
    return false;
  if (node.kind == TaskKind::kGraph)
    return !definition.callees[node.call()]->scalar_dependent_nodes.empty();
  return !all_lanes(node.lane_mask(), [&](std::uint8_t lane) {
    const std::optional<Signature>& signature = definition.kernels[node.kernels[lane]]->signature;
    return !signature || signature->check == nullptr;
  });
}

}  // namespace

Result<std::shared_ptr<const Definition>> Definition::compact(
    Recorder& recorder, const TaskLabels& labels, std::string_view name,
    std::span<const std::uint8_t> parameter_buffers, std::uint32_t scalar_count) {
  OwnedImage& image = recorder.image();
  recorder.buffers().merge_boundary_writes();
  LOCKSTEP_TRY(place_call_heaps(image, recorder.callees()));
  auto definition = std::make_shared<Definition>();
  for (std::uint32_t buffer = 0; buffer < image.argument_count; ++buffer) {
    image.buffers[buffer].direction = Direction::kIn;
  }
  for (std::size_t parameter = 0; parameter < parameter_buffers.size(); ++parameter) {
    const std::optional<Access> access = recorder.access_through(parameter);
    definition->accesses.push_back(access);
    if (access && writes(*access))
      image.buffers[parameter_buffers[parameter]].direction = Direction::kInOut;
  }
  const TextRecord name_text = image.add_text(name);
  definition->words = encode_definition(image.view(), name_text, scalar_count);
  definition->view = reopen_definition(std::as_bytes(std::span(definition->words)).data());

  definition->labels = labels;
  definition->kernels = recorder.kernel_specs();
  definition->callees = std::move(recorder.callees());
  const std::span<const ArgRecord> events = recorder.buffers().boundary_events();
  definition->boundary_events.assign(events.begin(), events.end());
  for (std::uint32_t node = 0; node < image.tasks.size(); ++node) {
    if (depends_on_scalars(*definition, image.tasks[node]))
      definition->scalar_dependent_nodes.push_back(node);
  }
  definition->nodes = labels.size() + recorder.called_nodes();
  for (const auto& callee : definition->callees) {
    definition->depth = std::max(definition->depth, callee->depth + 1);
  }
  return definition;
}

bool Definition::accepts(std::span<const ScalarRecord> scalars) const {
  const Image& image = view.image;
  return std::ranges::all_of(scalar_dependent_nodes, [&](std::uint32_t index) {
    const TaskRecord& node = image.tasks[index];
    if (node.kind == TaskKind::kGraph) {
      std::array<ScalarRecord, kMaxCallScalars> passed;
      std::ranges::transform(
          image.scalars_of(node), passed.begin(),
          [&](const ScalarRecord& scalar) { return scalar.resolve(scalars.data()); });
      return callees[node.call()]->accepts(std::span(passed).first(node.scalar_count));
    }
    return all_lanes(node.lane_mask(), [&](std::uint8_t lane) {
      std::array<ScalarRecord, kMaxTaskScalars> storage;
      const KernelCall call =
          KernelCall::of(image, node, Lane{lane}).resolve(scalars.data(), storage);
      return kernels[node.kernels[lane]]->misfit(call) == nullptr;
    });
  });
}

std::size_t Definition::memory_bytes() const {
  // The labels and the other lists take less than the records that they describe.
  return sizeof(Definition) + 2 * view.bytes().size() + boundary_events.size() * sizeof(ArgRecord);
}

Status visit_new_definitions(const std::shared_ptr<const Definition>& definition,
                             DefinitionSet& known,
                             const std::function<Status(const Definition&)>& visit) {
  const auto [entry, is_new] = known.try_emplace(definition->id(), definition);
  if (!is_new) {
    if (entry->second == definition || entry->second->words == definition->words) return {};
    return fail(ErrorCode::kInvalidProgram, "two different graphs hash alike; rename one");
  }
  for (const auto& callee : definition->callees)
    LOCKSTEP_TRY(visit_new_definitions(callee, known, visit));
  return visit(*definition);
}

}  // namespace lockstep
