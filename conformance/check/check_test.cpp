#include "conformance/check/campaign/campaign.h"
#include "conformance/check/test_support.h"
#include "conformance/scenes/scene.h"

namespace lockstep::conformance {
namespace {

TEST_F(CheckTest, AFailureShowsTheFindings) {
  const CheckReport report = checked([&](Orchestration& graph) {
    const Scope manual = graph.manual_scope();
    fill(graph, graph.tensor("x"), 1);
    fill(graph, graph.tensor("x"), 2);
  });
  EXPECT_NE(report, kNoFindings);
  EXPECT_THAT(testing::PrintToString(report), HasSubstr("\nerror[race]: task 1 \"fill\" writes"));
  EXPECT_THAT(to_string(report), testing::EndsWith("\n1 error\n"));
}

TEST_F(CheckTest, ResidentMemoryStaysAsItWas) {
  const DeviceTensor held{worker.malloc(512).value(), DType::kF32, {128}};
  const DeviceTensor fresh{worker.malloc(512).value(), DType::kF32, {128}};
  ASSERT_TRUE(worker.copy_to(held.address, std::as_bytes(std::span(a))));
  const auto program = [&](Orchestration& graph) {
    copy(graph, graph.tensor(0), graph.tensor(1));
    fill(graph, graph.tensor(0), 0);
  };
  EXPECT_EQ(check(worker, RunArgs().inout("held", held).out("fresh", fresh), program), kNoFindings);
  ASSERT_TRUE(worker.copy_from(std::as_writable_bytes(std::span(x)), held.address));
  EXPECT_EQ(x, a);
  EXPECT_FALSE(worker.copy_from(std::as_writable_bytes(std::span(x)), fresh.address));

  for (const RunArgs& wrong : {RunArgs().inout("held", held).out("again", held),
                               RunArgs().inout("fresh", fresh).out("held", held),
                               RunArgs().inout("x", x).out("again", x)}) {
    EXPECT_THAT(codes_of(check(worker, wrong, program)),
                ElementsAre(name_of(worker.run(wrong, program).error().code)));
  }
}

TEST_F(CheckTest, TheCallerAddsFindingsOfItsOwn) {
  options.more_findings = [](const HostBuild* build, std::vector<Finding>& findings) {
    findings.push_back({"own-note", Severity::kNote, "a note"});
    findings.push_back({"own", Severity::kError, std::to_string(build->labels.size()) + " task"});
  };
  const CheckReport report = checked([&](Orchestration& graph) { graph.submit_dummy({}); });
  EXPECT_EQ(to_string(report), "error[own]: 1 task\nnote[own-note]: a note\n1 error, 1 note\n");
}

TEST_F(CheckTest, ARefusalKeepsItsCodeTaskAndLine) {
  std::uint32_t line = 0;
  const Finding refusal = only("write-to-input", [&](Orchestration& graph) {
    graph.submit_dummy({});
    line = std::source_location::current().line();
    fill(graph, graph.tensor("a"), 1, TaskArgs().name("odd\" (name: 1)"));
  });
  EXPECT_THAT(refusal.accesses.at(0).path, ElementsAre(1));
  EXPECT_EQ(refusal.accesses.at(0).source, (SourceLine{"check_test.cpp", line + 1}));
}

TEST_F(CheckTest, AStreamedGetOrdersWhatIsSubmittedAfterIt) {
  options.run.runtime = Runtime::kStreaming;
  const auto program = [&](std::uint32_t row) {
    return [=, this](Orchestration& graph) {
      const Scope manual = graph.manual_scope();
      fill(graph, graph.tensor("x").select(0, 0), 3);
      fill(graph, graph.tensor("x").select(0, 1), 3);
      const auto value = graph.get<float>(graph.tensor("x"), {row, 0});
      graph.submit_dummy({});
      fill(graph, graph.tensor("x").select(0, 0), value + 1);
    };
  };
  expect_silent(program(0));
  EXPECT_EQ(only("race", program(1)).accesses.at(1).task, 3);
}

TEST_F(CheckTest, RingsThatAreTooSmallAreADeadlock) {
  options.run.runtime = Runtime::kStreaming;
  options.run.rings[0].slots = 2;
  only("deadlock", [&](Orchestration& graph) {
    for (int task = 0; task < 3; ++task) fill(graph, graph.tensor("x"), task);
  });
}

// The mistakes that users are known to make, each with its corrected form.
using KnownFault = CheckTest;

TEST_F(KnownFault, WriteAfterReadUnordered) {
  const auto program = [&](bool loose) {
    return [=, this](Orchestration& graph) {
      fill(graph, graph.tensor("x"), 1);
      copy(graph, graph.tensor("x"), graph.tensor("y"));
      TaskArgs update = TaskArgs().add_inout(graph.tensor("x"));
      if (loose) update.no_dep();
      graph.submit(builtins.accumulate, update.add_input(graph.tensor("a")));
    };
  };
  only("race", program(true));
  expect_silent(program(false));
  options.portable = true;
  only("portable-order", program(false));
}

TEST_F(KnownFault, AccumulatorDeclaredOut) {
  const auto program = [&](Orchestration& graph) {
    graph.submit(builtins.accumulate,
                 TaskArgs().add_inout(graph.tensor(1)).add_input(graph.tensor(0)));
  };
  for (const Declarations declarations : {Declarations::kExact, Declarations::kLoose}) {
    options.declarations = declarations;
    const CheckReport report = check(worker, RunArgs().in("a", a).out("c", x), program, options);
    ASSERT_THAT(codes_of(report), ElementsAre("uninitialized-read"));
    EXPECT_THAT(to_string(report), HasSubstr(R"(declare "c" INOUT)"));
    EXPECT_EQ(check(worker, RunArgs().in("a", a).inout("c", x), program, options), kNoFindings);
  }
}

TEST_F(KnownFault, OutputPartlyWritten) {
  const KernelId prefix = kernel([](const KernelContext& task) {
    std::fill_n(task.output<float>(0).readable().data(), task.scalar<int>(0), 0.0F);
  });
  const auto codes = [&](std::uint32_t declared, int written) {
    std::vector<float> out(10);
    return codes_of(check(worker, RunArgs().out("out", out), [&](Orchestration& graph) {
      graph.submit(
          prefix, TaskArgs().add_output(graph.tensor(0).slice(0, 0, declared)).add_scalar(written));
    }));
  };
  EXPECT_THAT(codes(9, 9), ElementsAre("unwritten-output"));
  EXPECT_THAT(codes(10, 9), ElementsAre("unwritten-output"));
  EXPECT_THAT(codes(10, 10), IsEmpty());
}

// What a body can reach without capturing it.
int& layer() {
  static int value = 0;
  return value;
}

template <class T>
concept CanBeComputedWith = requires(T scalar) { scalar * 8; } || std::convertible_to<T, int>;

void by_global_scalar(GraphBody& graph, KernelId fill) {
  graph.submit(fill, TaskArgs().add_output(graph.tensor(0)).add_scalar(layer() * 8));
}
void by_boundary_scalar(GraphBody& graph, KernelId fill) {
  graph.submit(fill, TaskArgs().add_output(graph.tensor(0)).add_scalar(graph.scalar(0)));
}
void around_global_scalar(GraphBody& graph, KernelId fill) {
  graph.submit_graph(by_global_scalar, TaskArgs().add_tensors(graph.tensor(0)), fill);
}

TEST_F(KnownFault, DerivedScalarFrozen) {
  static_assert(!CanBeComputedWith<TaskScalar>);
  const auto program = [&](void (*body)(GraphBody&, KernelId)) {
    return [=, this](Orchestration& graph) {
      for (layer() = 0; layer() < 3; ++layer())
        graph.submit_graph(body, TaskArgs().add_tensors(graph.tensor("x")).add_scalar(layer() * 8),
                           builtins.fill);
    };
  };
  const Finding stale = only("unstable-graph", program(by_global_scalar));
  EXPECT_THAT(stale.message, HasSubstr("scalar 0 of node 0 is 8 in place of 0"));
  EXPECT_EQ(stale.count, 2);
  EXPECT_THAT(only("unstable-graph", program(around_global_scalar)).accesses.back().path,
              ElementsAre(1, 0));
  expect_silent(program(by_boundary_scalar));
}

void by_parameter(GraphBody& graph, Builtins kernels, int which) {
  graph.submit(which == 0 ? kernels.add : kernels.mul,
               TaskArgs().add_input(graph.tensor(0), graph.tensor(0)).add_output(graph.tensor(1)));
}
void by_global_branch(GraphBody& graph, Builtins kernels) { by_parameter(graph, kernels, layer()); }

TEST_F(KnownFault, BranchMissingFromKey) {
  const auto program = [&](bool keyed) {
    return [=, this](Orchestration& graph) {
      const TaskArgs call = TaskArgs().add_tensors(graph.tensor("a"), graph.tensor("x"));
      for (layer() = 0; layer() < 2; ++layer()) {
        if (options.run.runtime == Runtime::kStreaming)
          std::ignore = graph.get(graph.tensor("x").at({0, 0}));
        keyed ? graph.submit_graph(by_parameter, call, builtins, layer())
              : graph.submit_graph(by_global_branch, call, builtins);
      }
    };
  };
  for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
    options.run.runtime = runtime;
    const Finding stale = only("unstable-graph", program(false));
    EXPECT_THAT(stale.message, HasSubstr(R"(node 0 is kernel "mul" in place of kernel "add")"));
    EXPECT_EQ(stale.accesses.size(), 2);
    expect_silent(program(true));
  }
}

TEST_F(KnownFault, ScalarReadAtWrongWidth) {
  const auto program = [&]<class Read>(Read) -> Orchestrate {
    const KernelId id =
        kernel([](const KernelContext& task) { std::ignore = task.scalar<Read>(0); });
    return [=](Orchestration& graph) { graph.submit(id, TaskArgs().add_scalar(0x7F00'0000'1000)); };
  };
  EXPECT_THAT(only("invalid-program", program(std::uint32_t{})).message, HasSubstr("scalar 0"));
  expect_silent(program(std::uint64_t{}));
}

TEST(Scenes, GiveNoFindingButTheOneThatIsMeantToBeRefused) {
  for (const Scene& scene : built_in_scenes()) {
    for (const Runtime runtime : {Runtime::kHostBuilt, Runtime::kStreaming}) {
      if (scene.variation == Variation::kHostElements && runtime == Runtime::kHostBuilt) continue;
      for (const Arch* arch : architectures()) {
        Worker worker(*arch);
        std::optional<CheckReport> report;
        scene.lend(worker, [&](const RunArgs& args, const Orchestrate& orchestrate) {
          report = check(worker, args, orchestrate, {.run = {.runtime = runtime}});
        });
        const std::vector<std::string> expected(scene.name == "bgemm_c_out" ? 1 : 0,
                                                "uninitialized-read");
        EXPECT_EQ(codes_of(report.value()), expected) << scene.name << *report;
      }
    }
  }
}

TEST(GeneratedPrograms, GiveTheRightFindingOrNone) {
  Campaign campaign;
  for (const Trial trial : kTrials) {
    std::uint32_t with_findings = 0;
    for (std::uint64_t seed = 1; seed <= 200; ++seed) {
      const Campaign::Outcome outcome = campaign.attempt(trial, seed);
      EXPECT_EQ(outcome.complaint, "") << name_of(trial) << ", seed " << seed;
      with_findings += outcome.must_find ? 1 : 0;
    }
    EXPECT_EQ(with_findings >= 10, is_planted(trial)) << name_of(trial);
  }
}

}  // namespace
}  // namespace lockstep::conformance
