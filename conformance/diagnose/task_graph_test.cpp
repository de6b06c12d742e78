#include "conformance/diagnose/task_graph.h"

#include <set>

#include "conformance/diagnose/graph_text.h"
#include "props/generate/generator.h"
#include "props/program/walk.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/testing/support.h"

namespace lockstep::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class TaskGraphTest : public testing::Test {
 protected:
  TaskGraph graph_of(const Orchestrate& orchestrate) {
    const RunArgs args = RunArgs().add(declared("c", Direction::kInOut, {8, 8}));
    return TaskGraph::of(*worker_.build(args, orchestrate).value()).value();
  }

  // As "0>1 read-after-write 0:c[0:8] 1:c[0:64]", with argument indices before the regions.
  static std::vector<std::string> edges_of(const TaskGraph& graph) {
    std::vector<std::string> lines;
    for (std::uint32_t task = 0; task < graph.tasks.size(); ++task) {
      for (const GraphEdge& edge : graph.tasks[task].edges) {
        for (const auto& [cause, earlier, later] : edge.reasons) {
          lines.push_back(path_text(graph.path_of(edge.producer)) + ">" +
                          path_text(graph.path_of(task)) + " " + std::string(name_of(cause)));
          for (const ArgumentRef side : {earlier, later}) {
            if (side.task == kNoIndex) continue;
            lines.back() +=
                " " + std::to_string(side.index) + ":" + graph.region_text(graph.use(side));
          }
        }
      }
    }
    return lines;
  }

  Worker worker_;
  KernelId noop_ = TestKernels(worker_.kernels()).noop;
};

TEST_F(TaskGraphTest, EachEdgeHasItsCause) {
  const TaskGraph graph = graph_of([&](Orchestration& top) {
    const Tensor c = top.tensor("c");
    const Tensor row = c.select(0, 0);
    top.submit(noop_, TaskArgs().add_input(c.select(0, 7)).add_output(row));
    top.submit(noop_, TaskArgs().add_output(row));
    top.submit(noop_, TaskArgs().add_input(c.select(0, 6), c.select(1, 1)));
    const TaskId last = top.submit(noop_, TaskArgs().add_output(c.select(0, 7))).id();
    top.submit(noop_, TaskArgs().after(last).only_if(c.at({0, 5}), Comparison::kLess, 1));
    const Submitted made = top.submit_allocation(TaskArgs().add_output({DType::kF32, {2}, "t"}));
    top.submit(noop_, TaskArgs().add_output(made.output()).no_dep());
  });
  EXPECT_THAT(edges_of(graph),
              ElementsAre("0>1 write-after-write 1:c[0:8] 0:c[0:8]",
                          "1>2 read-after-write 0:c[0:8] 1:c[offset 1, shape [8], strides [8]]",
                          "0>3 write-after-read 0:c[56:64] 0:c[56:64]",
                          "2>3 write-after-read 1:c[offset 1, shape [8], strides [8]] 0:c[56:64]",
                          "1>4 predicate 0:c[0:8] 0:c[5:6]", "3>4 explicit",
                          "5>6 creator 0:t[0:2] 0:t[0:2]"));
}

void write_second_half(GraphBody& body, KernelId kernel) {
  const Tensor whole = body.tensor(0);
  const std::uint32_t size = whole.shape()[0];
  body.submit(kernel,
              TaskArgs().add_output(whole.slice(0, size / 2, size)).add_scalar(body.scalar(0)));
}

TEST_F(TaskGraphTest, NodesOfNestedCallsLieOnTheRealTensors) {
  const auto outer = [](GraphBody& body, KernelId kernel) {
    const Tensor part = body.tensor(0).slice(0, 4, 8);
    body.submit_graph(write_second_half, TaskArgs().add_inout(part).add_scalar(body.scalar(0)),
                      kernel);
  };
  const TaskGraph graph = graph_of([&](Orchestration& top) {
    const Tensor row = top.tensor("c").select(0, 2);
    top.submit_graph(outer, TaskArgs().add_inout(row).add_scalar(9), noop_);
    top.submit(noop_, TaskArgs().add_input(row.slice(0, 7, 8)));
    top.submit(noop_, TaskArgs().add_input(row.slice(0, 0, 1)));
  });
  EXPECT_THAT(edges_of(graph), ElementsAre("0>1 read-after-write 0:c[22:24] 0:c[23:24]",
                                           "0>2 call-boundary 0:c[16:24] 0:c[16:17]"));
  const std::uint32_t node = graph.find(SubmissionPath{0, 0, 0}).value();
  EXPECT_EQ(graph.tasks[1].edges[0].reasons[0].earlier.task, node);
  EXPECT_THAT(graph.tasks[node].scalars, ElementsAre(Scalar(9)));
  EXPECT_EQ(graph.find(SubmissionPath{0, 1}), std::nullopt);
  EXPECT_EQ(graph.find(SubmissionPath{1, 0}), std::nullopt);
}

TEST_F(TaskGraphTest, OnlyAJoinBetweenManyAndManyIsShown) {
  for (const std::uint32_t readers : {1U, 8U}) {
    const TaskGraph graph = graph_of([&](Orchestration& top) {
      const Tensor c = top.tensor("c");
      for (int row = 0; row < 8; ++row) top.submit(noop_, TaskArgs().add_output(c.select(0, row)));
      for (std::uint32_t n = 0; n < readers; ++n) top.submit(noop_, TaskArgs().add_input(c));
    });
    ASSERT_EQ(graph.tasks[8].kind, TaskKind::kJoin);
    EXPECT_EQ(graph.tasks[8].seen_through, readers == 1);
    EXPECT_EQ(edges_of(graph).size(), readers == 1 ? 8U : 16U);
    EXPECT_THAT(edges_of(graph).back(), HasSubstr("read-after-write"));
    EXPECT_EQ(graph.find(SubmissionPath{8}), 9U);
  }
}

TEST_F(TaskGraphTest, NamesStayTextInDot) {
  const TaskGraph graph = graph_of([&](Orchestration& top) {
    top.submit(noop_, TaskArgs().name("\"]; x -> y \\N &lt;\n\xff\\"));
  });
  EXPECT_THAT(graph_dot(graph), HasSubstr(R"([label="0  \"]; x -> y \\N &amp;lt;\\n\\xff\\"];)"));
}

TEST_F(TaskGraphTest, AHugeExpansionIsRefusedAtOnce) {
  struct Doubling {
    static void body(GraphBody& graph, int depth) {
      if (depth == 0) return;
      for (int call = 0; call < 2; ++call) graph.submit_graph(body, TaskArgs(), depth - 1);
    }
  };
  const auto orchestrate = [](Orchestration& top) {
    top.submit_graph(Doubling::body, TaskArgs(), 22);
  };
  EXPECT_THAT(TaskGraph::of(*worker_.build({}, orchestrate).value()),
              Fails(ErrorCode::kOutOfMemory, "at most 2097152"));
}

bool share_an_element(const TensorUse& first, const TensorUse& second) {
  std::set<std::uint64_t> elements;
  for (std::uint32_t at = 0; at < first.layout.elements(); ++at) {
    elements.insert(first.offset + first.layout.offset_of(at));
  }
  for (std::uint32_t at = 0; at < second.layout.elements(); ++at) {
    if (elements.contains(second.offset + second.layout.offset_of(at))) return true;
  }
  return false;
}

// The task of the program that a path leads to.
const props::Task& source_of(const props::Program& program, const TaskGraph& graph,
                             std::uint32_t task) {
  const GraphTask& own = graph.tasks[task];
  const props::Body& body =
      own.call == kNoIndex ? program : program.graphs.at(graph.tasks[own.call].graph);
  return *props::tasks_of(body)[own.number];
}

TEST_F(TaskGraphTest, TheReasonsOfGeneratedProgramsAreTrue) {
  std::set<Cause> causes;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    props::Choices choices(seed);
    const props::Program program = props::generate_program(choices);
    props::LoweredProgram lowered(program, worker_.kernels());
    const props::HostTensors tensors(program);
    const TaskGraph graph =
        TaskGraph::of(*worker_.build(tensors.args(), lowered.orchestration()).value()).value();
    for (std::uint32_t task = 0; task < graph.tasks.size(); ++task) {
      for (const GraphEdge& edge : graph.tasks[task].edges) {
        for (const auto& [cause, earlier, later] : edge.reasons) {
          causes.insert(cause);
          if (cause == Cause::kExplicit) {
            ASSERT_THAT(source_of(program, graph, task).after, testing::Not(testing::IsEmpty()))
                << graph.describe(edge.producer) << " before " << graph.describe(task);
          } else if (cause != Cause::kJoin) {
            ASSERT_EQ(graph.use(earlier).tensor, graph.use(later).tensor);
            ASSERT_TRUE((cause == Cause::kCreator && graph.use(later).layout.elements() == 0) ||
                        share_an_element(graph.use(earlier), graph.use(later)));
          }
        }
      }
    }
  }
  EXPECT_GE(causes.size(), 6U);
}

}  // namespace
}  // namespace lockstep::conformance
