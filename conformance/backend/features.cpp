#include "conformance/backend/features.h"

#include <fmt/core.h>

#include <ranges>

#include "conformance/text/json_text.h"
#include "props/program/signature.h"
#include "props/program/walk.h"
#include "runtime/packet/image.h"

namespace lockstep::conformance {
namespace {

bool is_base(props::Kernel kernel) { return kernel <= props::Kernel::kMatmul; }
bool is_base(DType dtype) { return dtype == DType::kF32 || dtype == DType::kI32; }

void add_features(const props::View& view, Features& features) {
  for (const props::ViewOp& op : view.ops) {
    const auto* subscript = std::get_if<props::Subscript>(&op);
    if (subscript == nullptr) {
      features.insert(std::holds_alternative<props::Reshape>(op) ? feature::kReshapes
                                                                 : feature::kStridedViews);
      continue;
    }
    for (const props::Slice& slice : subscript->slices) {
      const auto* range = std::get_if<props::Range>(&slice);
      if (range != nullptr && range->step != 1) features.insert(feature::kStridedViews);
    }
  }
}

void add_features(const props::KernelTask& task, Features& features) {
  for (const std::string& name : task.kernels) {
    const props::Signature* signature = props::signature_named(name);
    if (signature != nullptr && !is_base(signature->kernel)) features.insert(signature->name);
  }
  if (lane_count(task) > 1) features.insert(feature::kMix);
  if (task.blocks != props::Blocks(1)) features.insert(feature::kBlocks);
  if (std::holds_alternative<props::Query>(task.blocks)) features.insert(feature::kCoreCounts);
  if (task.sync_start) features.insert(feature::kSyncStart);
  if (task.predicate) features.insert(feature::kPredicates);
}

}  // namespace

Features all_features() {
  Features features{feature::kGraphs,        feature::kScopes,     feature::kManualOrder,
                    feature::kAfter,         feature::kBlocks,     feature::kMix,
                    feature::kSyncStart,     feature::kPredicates, feature::kDummies,
                    feature::kInitialValues, feature::kElements,   feature::kAllocationTasks,
                    feature::kCoreCounts,    feature::kReshapes,   feature::kStridedViews,
                    feature::kRefusals,      feature::kDeadlocks};
  for (const props::Signature& signature : props::kSignatures) {
    if (!is_base(signature.kernel)) features.insert(signature.name);
  }
  for (std::uint8_t code = 0; code < kDTypeCount; ++code) {
    if (!is_base(DType{code})) features.insert(name_of(DType{code}));
  }
  return features;
}

Result<Features> parse_features(std::string_view list) {
  const Features all = all_features();
  Features features;
  for (const auto part : std::views::split(list, ',')) {
    std::string_view name(part.begin(), part.end());
    while (name.starts_with(' ')) name.remove_prefix(1);
    const bool removes = name.starts_with('-');
    if (const auto known = all.find(name.substr(removes ? 1 : 0)); known != all.end()) {
      if (removes) features.erase(*known);
      if (!removes) features.insert(*known);
    } else if (name == "all" || name == "none") {
      features = name == "all" ? all : Features();
    } else {
      return fail(ErrorCode::kInvalidArgument,
                  fmt::format("there is no feature {}; there are all, none, {}", in_quotes(name),
                              joined(missing_from({}, all))));
    }
  }
  return features;
}

std::string to_string(const Features& features) {
  std::vector<std::string> lacking = missing_from(features, all_features());
  if (features.size() <= lacking.size())
    return features.empty() ? "none" : joined(missing_from({}, features), ",");
  lacking.insert(lacking.begin(), "all");
  return joined(lacking, ",-");
}

Features features_of(const props::Step& step) {
  Features features;
  const auto task_features = [&](const props::Task& task) {
    if (!task.after.empty()) features.insert(feature::kAfter);
    if (!task.no_dep.empty()) features.insert(feature::kManualOrder);
  };
  std::visit(props::Overloaded{
                 [&](const props::KernelTask& task) { add_features(task, features); },
                 [&](const props::DummyTask&) { features.insert(feature::kDummies); },
                 [&](const props::AllocationTask&) { features.insert(feature::kAllocationTasks); },
                 [&](const props::GraphCall&) { features.insert(feature::kGraphs); },
                 [&](const props::ElementWrite&) { features.insert(feature::kElements); },
                 [&](const props::Scope& scope) {
                   features.insert(feature::kScopes);
                   if (scope.manual) features.insert(feature::kManualOrder);
                 }},
             step);
  if (const auto* task = props::step_as<props::Task>(step)) task_features(*task);
  for_each_view(step, [&](const props::View& view) { add_features(view, features); });
  for_each_value(step, [&](const props::Value& value) {
    if (std::holds_alternative<props::Query>(value)) features.insert(feature::kCoreCounts);
    if (std::holds_alternative<props::ElementRead>(value)) features.insert(feature::kElements);
  });
  return features;
}

Features features_of(const props::Tensor& tensor) {
  Features features;
  if (!is_base(tensor.dtype)) features.insert(name_of(tensor.dtype));
  if (tensor.direction == Direction::kTemp && std::holds_alternative<props::Fill>(tensor.contents))
    features.insert(feature::kInitialValues);
  return features;
}

Features features_of(const props::Program& program, const props::Verdict& verdict) {
  Features features;
  if (!program.graphs.empty()) features.insert(feature::kGraphs);
  for (const props::Body* body : bodies_of(program)) {
    for (const props::Tensor& tensor : body->tensors) features.merge(features_of(tensor));
    for_each_step(body->root, [&](const props::Step& step) { features.merge(features_of(step)); });
  }
  if (!verdict) features.insert(is_built(verdict) ? feature::kDeadlocks : feature::kRefusals);
  return features;
}

std::vector<std::string> missing_from(const Features& supported, const Features& needed) {
  std::vector<std::string> missing;
  for (const std::string_view name : needed) {
    if (!supported.contains(name)) missing.emplace_back(name);
  }
  return missing;
}

}  // namespace lockstep::conformance
