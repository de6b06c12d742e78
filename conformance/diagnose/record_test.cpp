#include "conformance/diagnose/record.h"

#include "conformance/diagnose/comparison.h"
#include "conformance/diagnose/timing.h"
#include "props/generate/generator.h"
#include "props/program/npy.h"
#include "props/run/host_tensors.h"
#include "props/run/lowered_program.h"
#include "runtime/testing/support.h"

namespace lockstep::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<float> floats_of(const std::optional<ElementBytes>& contents) {
  std::vector<float> values(contents.value().size() / sizeof(float));
  std::memcpy(values.data(), contents->data(), contents->size());
  return values;
}

class RecordTest : public TargetTest {
 protected:
  RunRecord record(const Orchestrate& orchestrate, const DumpOptions& dump = {}) {
    x_ = {1, 2, 3, 4};
    return record_run(worker_, args_, orchestrate, options_, dump).value();
  }

  std::vector<float> x_{1, 2, 3, 4};
  RunArgs args_ = RunArgs().inout("x", x_, {2, 2});
};
LOCKSTEP_SUITE_ON_ALL_TARGETS(RecordTest);

TEST_P(RecordTest, ADumpHoldsWhatAllBlocksAndTheirCopiesLeave) {
  const RunRecord run = record([&](Orchestration& top) {
    const Tensor x = top.tensor("x");
    const Tensor copy = top.allocate({DType::kF32, {2, 2}});
    top.submit(kernels_.copy_async, TaskArgs().add_input(x.transpose()).add_output(copy).blocks(3));
    top.submit(kernels_.accumulate, TaskArgs().add_inout(x).add_input(copy).blocks(200));
  });
  ASSERT_THAT(run.verdict, Succeeds());
  const std::vector<ArgumentContents>& copied = run.arguments.tasks.at(0).args;
  EXPECT_THAT(floats_of(copied[0].before), ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(floats_of(copied[1].after), ElementsAre(1, 3, 2, 4));
  EXPECT_FALSE(copied[0].after || copied[1].before);
  const ArgumentContents& summed = run.arguments.tasks.at(1).args[0];
  EXPECT_THAT(floats_of(summed.before), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(floats_of(summed.after), ElementsAre(2, 5, 5, 8));
}

TEST_P(RecordTest, ADumpKeepsToItsKernelsAndItsLimit) {
  const auto orchestrate = [&](Orchestration& top) {
    top.submit(kernels_.noop, TaskArgs().add_inout(top.tensor("x")));
    top.submit(kernels_.fill, TaskArgs().add_output(top.tensor("x")).add_scalar(1));
  };
  EXPECT_THAT(record(orchestrate, {.kernels = {"fill"}}).arguments.tasks,
              ElementsAre(testing::Key(1)));
  EXPECT_EQ(record(orchestrate, {.most_bytes = 47}).arguments.omitted, 1U);
  EXPECT_EQ(record(orchestrate, {.most_bytes = 48}).arguments.omitted, 0U);
}

TEST_P(RecordTest, EachTaskOfGeneratedProgramsAgreesWithTheInterpreter) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    props::Choices choices(seed);
    const props::Program program = props::generate_program(choices);
    props::LoweredProgram lowered(program, worker_.kernels());
    const props::HostTensors tensors(program);
    const RunRecord run =
        record_run(worker_, tensors.args(), lowered.orchestration(), options_, DumpOptions())
            .value();
    const std::optional<Difference> difference =
        first_difference(Side::of_run("the run", run, tensors.args()),
                         Side::of_interpreter(program, worker_.arch()).value());
    ASSERT_FALSE(difference) << "seed " << seed << ": " << difference->summary;
  }
}

TEST_P(RecordTest, TheFirstDifferenceIsInSubmissionOrder) {
  // The node is numbered after both tasks that follow it.
  const auto orchestrate = [&](Orchestration& top) {
    const auto add_one = [](Submitter& graph, const Tensor& x, KernelId kernel) {
      graph.submit(kernel, TaskArgs().add_input(x).add_output(x).add_scalar(1));
    };
    add_one(top, top.tensor("x"), kernels_.add_scalar);
    top.submit_graph(
        [](GraphBody& body, KernelId kernel) {
          body.submit(kernel, TaskArgs().add_inout(body.tensor(0)));
        },
        TaskArgs().add_inout(top.tensor("x")), kernels_.noop);
    add_one(top, top.tensor("x"), kernels_.add_scalar);
  };
  const auto side_where_noop = [&](const KernelFunction& function) {
    options_.kernel_wrapper = [&](std::uint32_t, const KernelSpec& kernel,
                                  const KernelContext& context) {
      (kernel.name == "noop" ? function : kernel.function)(context);
    };
    return Side::of_run("side", record(orchestrate), args_);
  };
  const Side right = side_where_noop([](const KernelContext&) {});
  EXPECT_FALSE(first_difference(right, right));

  const Side wrong =
      side_where_noop([](const KernelContext& task) { task.inout<float>(0)[2] = 0; });
  const Difference difference = first_difference(right, wrong).value();
  EXPECT_EQ(difference.task, SubmissionPath({1, 0}));
  EXPECT_THAT(difference.summary, HasSubstr("1 of its 4 elements. It read the same"));
  EXPECT_THAT(difference.elements,
              ElementsAre(testing::FieldsAre(2, "4 (0x40800000)", "0 (0x00000000)")));
}

TEST(FirstDifference, ATaskThatRanOnOneSideOnlyComesBeforeItsEffects) {
  const Values one{"argument 0", DType::kU8, {std::byte{1}}};
  const Values two{"argument 0", DType::kU8, {std::byte{2}}};
  const Side left{"left", 2, {{{1}, {.outputs = {{0, one}}}}}};
  const Side right{"right", 2, {{{0}, {}}, {{1}, {.outputs = {{0, two}}}}}};
  for (const auto& difference : {first_difference(left, right), first_difference(right, left)}) {
    EXPECT_EQ(difference.value().task, SubmissionPath{0});
    EXPECT_EQ(difference->summary, "It ran on right, and not on left.");
  }
}

TEST(CriticalPath, FollowsTheLatestProducerThroughCallsAndDummies) {
  Worker worker;
  const KernelId noop = TestKernels(worker.kernels()).noop;
  const auto orchestrate = [&](Orchestration& top) {
    const std::array ids{top.submit(noop, TaskArgs()).id(), top.submit(noop, TaskArgs()).id()};
    const TaskId dummy = top.submit_dummy(TaskArgs().after(ids)).id();
    const auto body = [](GraphBody& graph, KernelId kernel) { graph.submit(kernel, TaskArgs()); };
    top.submit(noop, TaskArgs().after(top.submit_graph(body, TaskArgs().after(dummy), noop).id()));
  };
  const auto block = [](std::uint32_t task, std::uint64_t start_ns, std::uint64_t end_ns) {
    return BlockEvent{task, 0, Lane::kAiv0, CoreId{task}, start_ns, end_ns};
  };
  const RunRecord run =
      RunRecord::of(worker.arch(), {}, *worker.build({}, orchestrate).value(),
                    {5, {block(0, 1, 30), block(1, 5, 20), block(4, 60, 61), block(5, 34, 50)}})
          .value();
  using testing::FieldsAre;
  EXPECT_THAT(critical_path(run),
              ElementsAre(FieldsAre(0, 1, 29), FieldsAre(5, 4, 16), FieldsAre(4, 10, 1)));
}

TEST(Npy, EveryDtypeIsReadBack) {
  for (std::uint8_t code = 0; code < kDTypeCount; ++code) {
    const DType dtype{code};
    const props::Bytes bytes(std::size_t{6} * element_bytes(dtype), std::byte{1});
    const std::string file = props::npy_file(dtype, {2, 3}, bytes);
    EXPECT_EQ((file.size() - bytes.size()) % 64, 0U);
    EXPECT_EQ(props::parse_npy(file, dtype, {2, 3}), bytes);
  }
}

}  // namespace
}  // namespace lockstep::conformance
