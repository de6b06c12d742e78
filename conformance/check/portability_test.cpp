#include "conformance/check/test_support.h"

namespace lockstep::conformance {
namespace {

class PortableTest : public CheckTest {
 protected:
  PortableTest() { options.portable = true; }

  // The program's second part waits for the task that it is given, if any.
  using Pair = std::function<void(Orchestration&, const std::function<TaskArgs(TaskId)>&)>;
  void expect_missing_edge(const char* reason, const Pair& pair) {
    const auto program = [&](bool mended) {
      return [&pair, mended](Orchestration& graph) {
        pair(graph, [=](TaskId id) { return mended ? TaskArgs().after(id) : TaskArgs(); });
      };
    };
    const Finding finding = only("portable-order", program(false));
    EXPECT_THAT(finding.message, HasSubstr(reason));
    EXPECT_EQ(finding.severity, Severity::kWarning);
    expect_silent(program(true));
    EXPECT_EQ(check(worker, args(), program(false)), kNoFindings);
  }
  void expect_limit(const char* phrase, const Orchestrate& orchestrate) {
    EXPECT_THAT(only("portable-limit", orchestrate).message, HasSubstr(phrase));
  }

  KernelId idle = kernel([](const KernelContext&) {});
};

TEST_F(PortableTest, AWriteAfterARead) {
  expect_missing_edge("earlier reads", [&](Orchestration& graph, const auto& after) {
    const TaskId read = copy(graph, graph.tensor("x"), graph.tensor("y")).id();
    graph.submit(builtins.accumulate,
                 after(read).add_inout(graph.tensor("x")).add_input(graph.tensor("a")));
  });
}

TEST_F(PortableTest, AnOutputAfterAWriter) {
  expect_missing_edge("OUTPUT_EXISTING", [&](Orchestration& graph, const auto& after) {
    fill(graph, graph.tensor("x"), 2, after(fill(graph, graph.tensor("x"), 1).id()));
  });
}

TEST_F(PortableTest, APredicatesOperand) {
  expect_missing_edge("predicate", [&](Orchestration& graph, const auto& after) {
    const TaskId set = fill(graph, graph.tensor("n"), 1).id();
    fill(graph, graph.tensor("x"), 2,
         after(set).only_if(graph.tensor("n").at({0}), Comparison::kEqual, 1));
  });
}

TEST_F(PortableTest, AReadAfterAManualScope) {
  expect_missing_edge("manual scope", [&](Orchestration& graph, const auto& after) {
    TaskId written{};
    {
      const Scope manual = graph.manual_scope();
      written = fill(graph, graph.tensor("x"), 1).id();
    }
    copy(graph, graph.tensor("x"), graph.tensor("y"), after(written));
  });
}

TEST_F(PortableTest, OrderThatTheReferenceInfersByAnotherWayIsSilent) {
  expect_silent([&](Orchestration& graph) {
    const Tensor made =
        graph
            .submit(builtins.fill,
                    TaskArgs().add_output(NewTensor{DType::kF32, {8, 16}}).add_scalar(1))
            .output();
    fill(graph, made, 2);
    copy(graph, graph.tensor("x"), graph.tensor("y"));
    graph.submit(builtins.accumulate,
                 TaskArgs().add_inout(graph.tensor("x")).add_input(graph.tensor("y")));
  });
}

TEST_F(PortableTest, UnorderedTasksOrBlocksInOneCacheLine) {
  const auto halves = [&](std::uint32_t middle) {
    return [=, this](Orchestration& graph) {
      const Tensor flat = graph.tensor("x").reshape({128});
      fill(graph, flat.slice(0, 0, middle), 1);
      fill(graph, flat.slice(0, middle, 128), 2);
    };
  };
  expect_silent(halves(48));
  EXPECT_EQ(only("portable-cache-line", halves(50)).elements->description,
            R"(16 elements of "x", from [3, 0] to [3, 15])");

  const KernelId spaced = kernel([](const KernelContext& task) {
    task.inout<float>(0)[task.block_index() * task.scalar<std::size_t>(0)] = 1;
  });
  const auto blocks = [&](int step) {
    return [=](Orchestration& graph) {
      graph.submit(spaced, TaskArgs().add_inout(graph.tensor("x")).add_scalar(step).blocks(2));
    };
  };
  expect_silent(blocks(16));
  only("portable-cache-line", blocks(15));
}

void idle_nodes(GraphBody& graph, KernelId idle, int nodes) {
  for (int node = 0; node < nodes; ++node)
    graph.submit(idle, TaskArgs().add_input(graph.tensor(0)));
}
void nesting(GraphBody& graph, KernelId idle) {
  graph.submit_graph(idle_nodes, TaskArgs().add_input(graph.tensor(0)), idle, 1);
}

TEST_F(PortableTest, BothSidesOfTheFixedLimits) {
  using Sized = std::function<void(Orchestration&, int)>;
  const auto expect_at_most = [&](int most, const char* what, const Sized& program) {
    expect_silent([&](Orchestration& graph) { program(graph, most); });
    expect_limit(what, [&](Orchestration& graph) { program(graph, most + 1); });
  };
  expect_at_most(128, "129 producers", [&](Orchestration& graph, int count) {
    const Tensor rows = graph.allocate({DType::kF32, {count, 16}});
    for (int row = 0; row < count; ++row) fill(graph, rows.select(0, row), 1);
    graph.submit(idle, TaskArgs().add_input(rows));
  });
  expect_at_most(16383, "16384 tasks", [&](Orchestration& graph, int count) {
    for (int task = 0; task < count; ++task) graph.submit_dummy({});
  });
  expect_at_most(32767, "32768 blocks", [&](Orchestration& graph, int count) {
    graph.submit(idle, TaskArgs().blocks(count));
  });
  expect_at_most(1024, "1025 nodes", [&](Orchestration& graph, int count) {
    graph.submit_graph(idle_nodes, TaskArgs().add_input(graph.tensor(0)), idle, count);
  });
  expect_at_most(16, "17 graph Definitions", [&](Orchestration& graph, int count) {
    for (int nodes = 1; nodes <= count; ++nodes)
      graph.submit_graph(idle_nodes, TaskArgs().add_input(graph.tensor(0)), idle, nodes);
  });
}

TEST_F(PortableTest, WhatTheReferenceCannotDo) {
  expect_limit("inside a graph", [&](Orchestration& graph) {
    graph.submit_graph(nesting, TaskArgs().add_input(graph.tensor(0)), idle);
  });
  expect_limit("float predicate", [&](Orchestration& graph) {
    graph.submit(idle, TaskArgs().only_if(graph.tensor("a").at({0, 0}), Comparison::kLess, 0));
  });
  const auto filled = [](Orchestration& graph) {
    std::ignore = graph.allocate({DType::kF32, {4}, "t", 1});
  };
  expect_limit("initial value", filled);
  options.run.runtime = Runtime::kStreaming;
  expect_silent(filled);
}

TEST_F(PortableTest, ALaunchThatFitsOnlyTheWiderChip) {
  Worker wide(*find_arch("a5"));
  const KernelId id =
      wide.register_kernel("idle", CoreType::kAic, [](const KernelContext&) {}).value();
  const auto codes = [&](std::optional<int> blocks) {
    const auto program = [&](Orchestration& graph) {
      graph.submit(id, TaskArgs().blocks(blocks.value_or(graph.cluster_count())).sync_start());
    };
    return codes_of(check(wide, {}, program, options));
  };
  EXPECT_THAT(codes(24), IsEmpty());
  EXPECT_THAT(codes(25), ElementsAre("portable-launch"));
  EXPECT_THAT(codes(std::nullopt), IsEmpty());
}

}  // namespace
}  // namespace lockstep::conformance
