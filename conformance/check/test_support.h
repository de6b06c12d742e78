// A worker with the built-in kernels and a few tensors, for the checker's tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "conformance/check/check.h"
#include "runtime/kernel/builtins.h"

namespace lockstep::conformance {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline std::vector<std::string> codes_of(const CheckReport& report) {
  std::vector<std::string> codes;
  codes.reserve(report.findings.size());
  for (const Finding& finding : report.findings) codes.push_back(finding.code);
  return codes;
}

// Tensor 0, "a", is IN and counts from 1. "x" and "y" are INOUT and hold 100 and 200. Each is f32
// [8, 16]. "n" is four u32 zeros, INOUT.
class CheckTest : public testing::Test {
 protected:
  CheckTest() { std::iota(a.begin(), a.end(), 1.0F); }

  KernelId kernel(KernelFunction function, bool waits = false) {
    return worker
        .register_kernel({"user" + std::to_string(worker.kernels().size()), CoreType::kAny,
                          std::move(function), std::nullopt, waits})
        .value();
  }
  RunArgs args() {
    return RunArgs()
        .in("a", a, {8, 16})
        .inout("x", x, {8, 16})
        .inout("y", y, {8, 16})
        .inout("n", n);
  }
  CheckReport checked(const Orchestrate& orchestrate) {
    return check(worker, args(), orchestrate, options);
  }
  // The program must have exactly one finding, with this code.
  Finding only(std::string_view code, const Orchestrate& orchestrate) {
    const CheckReport report = checked(orchestrate);
    EXPECT_THAT(codes_of(report), ElementsAre(code)) << report;
    return report.findings.empty() ? Finding() : report.findings.front();
  }
  void expect_silent(const Orchestrate& orchestrate) {
    EXPECT_THAT(checked(orchestrate).findings, IsEmpty());
  }

  Submitted fill(Submitter& graph, const Tensor& to, Scalar value, TaskArgs more = {},
                 Submitter::Site site = Submitter::Site::current()) const {
    return graph.submit(builtins.fill, more.add_output(to).add_scalar(value), site);
  }
  Submitted copy(Submitter& graph, const Tensor& from, const Tensor& to, TaskArgs more = {},
                 Submitter::Site site = Submitter::Site::current()) const {
    return graph.submit(builtins.copy, more.add_input(from).add_output(to), site);
  }

  Worker worker;
  Builtins builtins = register_builtins(worker.kernels()).value();
  CheckOptions options;
  std::vector<float> a = std::vector(128, 0.0F);
  std::vector<float> x = std::vector(128, 100.0F);
  std::vector<float> y = std::vector(128, 200.0F);
  std::vector<std::uint32_t> n = std::vector(4, 0U);
};

}  // namespace lockstep::conformance
