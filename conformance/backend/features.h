// What a program may need of a backend, beyond the base that docs/backends.md describes.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "props/reference/interpreter.h"

namespace lockstep::conformance {

// By name. The names are static text.
using Features = std::set<std::string_view>;

namespace feature {

inline constexpr std::string_view kGraphs = "graphs";
inline constexpr std::string_view kScopes = "scopes";
inline constexpr std::string_view kManualOrder = "manual-order";
inline constexpr std::string_view kAfter = "after";
inline constexpr std::string_view kBlocks = "blocks";
inline constexpr std::string_view kMix = "mix";
inline constexpr std::string_view kSyncStart = "sync-start";
inline constexpr std::string_view kPredicates = "predicates";
inline constexpr std::string_view kDummies = "dummies";
inline constexpr std::string_view kAllocationTasks = "allocation-tasks";
inline constexpr std::string_view kInitialValues = "initial-values";
inline constexpr std::string_view kElements = "elements";
inline constexpr std::string_view kCoreCounts = "core-counts";
inline constexpr std::string_view kStridedViews = "strided-views";
inline constexpr std::string_view kReshapes = "reshapes";
inline constexpr std::string_view kRefusals = "refusals";
inline constexpr std::string_view kDeadlocks = "deadlocks";

}  // namespace feature

// Those above, and the kernels and dtypes outside the base.
[[nodiscard]] Features all_features();

// Reads "graphs,mix", "all,-f16" or "none" from left to right. An unknown name is kInvalidArgument.
[[nodiscard]] Result<Features> parse_features(std::string_view list);
// A list that parses back to them.
[[nodiscard]] std::string to_string(const Features& features);

// Of the step itself, without the steps or tensors that it holds.
[[nodiscard]] Features features_of(const props::Step& step);
[[nodiscard]] Features features_of(const props::Tensor& tensor);
[[nodiscard]] Features features_of(const props::Program& program, const props::Verdict& verdict);

// Those of `needed` that are not in `supported`.
[[nodiscard]] std::vector<std::string> missing_from(const Features& supported,
                                                    const Features& needed);

}  // namespace lockstep::conformance
