// What the runtime's tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "runtime/build/builder.h"
#include "runtime/kernel/builtins.h"
#include "runtime/worker/worker.h"

namespace lockstep {

template <class T>
std::string outcome_of(const Result<T>& result) {
  return result ? "success" : to_string(result.error());
}

// NOLINTBEGIN(readability-identifier-naming): matchers are named as GoogleMock's own are.
MATCHER(Succeeds, "") {
  *result_listener << outcome_of(arg);
  return arg.has_value();
}

MATCHER_P(Completes, tasks, "") {
  *result_listener << (arg ? std::to_string(arg->completed) + " completed" : outcome_of(arg));
  return arg && std::cmp_equal(arg->completed, tasks);
}

MATCHER_P2(Fails, code, phrase, "fails as " + std::string(name_of(code)) + " with: " + phrase) {
  *result_listener << outcome_of(arg);
  return !arg && arg.error().code == code && arg.error().message.contains(phrase);
}
// NOLINTEND(readability-identifier-naming)

// The built-in kernels, and one that takes any arguments on any core and does nothing.
struct TestKernels : Builtins {
  KernelId noop;

  explicit TestKernels(KernelTable& table)
      : Builtins(register_builtins(table).value()),
        noop(table.add({"noop", CoreType::kAny, [](const KernelContext&) {}}).value()) {}
};

// An argument with no data, which is enough for a build.
inline RunTensor declared(std::string name, Direction direction, const Shape& shape,
                          DType dtype = DType::kF32) {
  return {std::move(name), direction, dtype, shape};
}

// For tests that build programs and need no worker.
class BuildTest : public testing::Test {
 protected:
  KernelTable table_;
  TestKernels kernels_{table_};
  Builder builder_{*architectures().front(), table_};
};

// A chip and an executor.
struct Target {
  const Arch* arch;
  RunOptions options;

  friend std::ostream& operator<<(std::ostream& out, const Target& target) {
    return out << target.arch->name << (target.options.seed ? "_seeded" : "_threaded");
  }
};

inline std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const Arch* arch : architectures()) {
    targets.push_back({arch, {.seed = 1, .poison = 2}});
    targets.push_back({arch, {.poison = 2}});
  }
  return targets;
}

class TargetTest : public testing::TestWithParam<Target> {
 protected:
  Result<RunReport> run(const RunArgs& args, const Orchestrate& orchestrate) {
    return worker_.run(args, orchestrate, options_);
  }
  KernelId kernel(std::string name, KernelFunction function) {
    return worker_.register_kernel(std::move(name), CoreType::kAny, std::move(function)).value();
  }

  Worker worker_{*GetParam().arch};
  RunOptions options_ = GetParam().options;
  TestKernels kernels_{worker_.kernels()};
};

}  // namespace lockstep

// Declares a suite whose TEST_P cases run on each chip under each executor.
#define LOCKSTEP_SUITE_ON_ALL_TARGETS(suite)                            \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(all_targets()), \
                           testing::PrintToStringParamName())
