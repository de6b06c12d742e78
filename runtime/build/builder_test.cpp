#include "runtime/build/builder.h"

#include <stdexcept>

#include "runtime/testing/support.h"

namespace lockstep {
namespace {

using enum ErrorCode;

constexpr NewTensor kScratch{DType::kF32, {4, 4}, "scratch"};

class Building : public BuildTest {
 protected:
  using Built = Result<BuildLease>;

  // Over the 4 x 4 tensors "in", "io" and "out". A last task writes all of "out".
  Built build(const Orchestrate& body) {
    return builder_.build(args_, [&](Orchestration& graph) {
      in_ = graph.tensor("in");
      io_ = graph.tensor("io");
      out_ = graph.tensor("out");
      body(graph);
      graph.submit(kernels_.noop, TaskArgs().add_output(out_));
    });
  }
  Built build_task(KernelId kernel, const std::function<void(TaskArgs&)>& describe) {
    return build([&](Orchestration& graph) {
      TaskArgs args;
      describe(args);
      graph.submit(kernel, args);
    });
  }
  Built build_task(const std::function<void(TaskArgs&)>& describe) {
    return build_task(kernels_.noop, describe);
  }
  Built allocate(const NewTensor& request, int times = 1) {
    return build([&](Orchestration& graph) {
      for (int i = 0; i < times; ++i) std::ignore = graph.allocate(request);
    });
  }

  RunArgs args_ = RunArgs()
                      .add(declared("in", Direction::kIn, {4, 4}))
                      .add(declared("io", Direction::kInOut, {4, 4}))
                      .add(declared("out", Direction::kOut, {4, 4}));
  Tensor in_;
  Tensor io_;
  Tensor out_;
};

TEST_F(Building, RefusesAReadOfAnOutTensorNamingTaskLineElementsAndRemedy) {
  int line = 0;
  const Built built = build([&](Orchestration& graph) {
    graph.submit(kernels_.noop, TaskArgs().add_output(out_.slice(0, 0, 3)));
    line = __LINE__ + 1;
    graph.submit(kernels_.noop, TaskArgs().add_input(in_).add_inout(out_).name("update"));
  });
  EXPECT_EQ(outcome_of(built),
            R"(error[uninitialized-read]: task 1 "update" (kernel "noop", builder_test.cpp:)" +
                std::to_string(line) +
                R"(): argument 1 reads 4 elements of "out", the first at [3, 0], which nothing )"
                R"(has written. An OUT tensor is not copied to the device: declare "out" INOUT )"
                "to start from the caller's values, or write the elements first");
}

TEST_F(Building, LetsATaskReadExactlyTheElementsWrittenBeforeIt) {
  const auto read_column = [&](int column) {
    return build([&](Orchestration& graph) {
      const Tensor scratch = graph.allocate(kScratch);
      graph.submit(kernels_.noop, TaskArgs().add_output(scratch.slice(1, 0, 4, 2)));
      graph.submit(kernels_.noop, TaskArgs().add_output(scratch.view({3, 1}, {0, 1})));
      graph.submit(kernels_.noop, TaskArgs().add_input(scratch.select(1, column)));
    });
  };
  EXPECT_THAT(read_column(2), Succeeds());
  EXPECT_THAT(read_column(1),
              Fails(kUninitializedRead,
                    R"(reads element [3, 1] of "scratch", which nothing has written. A temporary )"
                    R"(starts undefined: give "scratch" an initial value)"));
  EXPECT_THAT(build_task([&](TaskArgs& task) { task.add_output(out_).add_input(out_); }),
              Fails(kUninitializedRead, "argument 1 reads 16 elements"));
}

TEST_F(Building, RefusesAnOutTensorLeftPartlyUnwritten) {
  const auto write_up_to = [&](int end) {
    return builder_.build(
        RunArgs().add(declared("y", Direction::kOut, {3, 43})), [&](Orchestration& graph) {
          const Tensor flat = graph.tensor("y").reshape({129});
          graph.submit(kernels_.noop, TaskArgs().add_output(flat.slice(0, 0, 70)));
          graph.submit(kernels_.noop, TaskArgs().add_output(flat.slice(0, 60, end)));
        });
  };
  EXPECT_THAT(write_up_to(129), Succeeds());
  EXPECT_EQ(outcome_of(write_up_to(128)),
            R"(error[unwritten-output]: no task writes element [2, 42] of "y". An OUT tensor is )"
            R"(copied back whole: write all of it, or declare "y" INOUT to keep the caller's )"
            "values");
}

TEST_F(Building, RefusesAWriteToAnInTensor) {
  for (const Access access : {Access::kWrite, Access::kReadWrite}) {
    EXPECT_THAT(build_task([&](TaskArgs& task) { task.add(in_.select(1, 2), access); }),
                Fails(kWriteToInput,
                      R"(argument 0 writes 4 elements of "in", the first at [0, 2]. An IN tensor )"
                      R"(is not copied back: declare "in" INOUT)"));
  }
}

TEST_F(Building, RefusesAFaultyViewOnlyWhenATaskUsesIt) {
  EXPECT_THAT(build([&](Orchestration&) { std::ignore = io_.slice(0, 2, 5); }), Succeeds());
  EXPECT_THAT(build_task([&](TaskArgs& task) { task.add_output(io_.slice(0, 2, 5)); }),
              Fails(kViewOutOfBounds,
                    R"(argument 0 is a bad view of "io": slice 2:5 does not fit dimension 0)"));
}

TEST_F(Building, EndsATemporaryWithItsOwnScopeAndNoOther) {
  const Built built = build([&](Orchestration& graph) {
    const Tensor outer = graph.allocate(kScratch);
    Tensor inner;
    {
      const Scope scope = graph.scope();
      inner = graph.allocate({DType::kF32, {2}});
    }
    graph.submit(kernels_.noop, TaskArgs().add_output(outer, inner));
  });
  EXPECT_THAT(built, Fails(kInvalidProgram,
                           "argument 1 uses 2 elements of temporary 1, the first at [0], after its "
                           "scope closed; allocate it in an enclosing scope"));
}

TEST_F(Building, RefusesTensorsOfAnotherRunOrBuilder) {
  Tensor earlier;
  Tensor foreign;
  Builder other(builder_.arch(), table_);
  ASSERT_THAT(build([&](Orchestration&) { earlier = in_; }), Succeeds());
  std::ignore = other.build(args_, [&](Orchestration& graph) { foreign = graph.tensor("in"); });
  for (const Tensor& tensor : {earlier, foreign, Tensor()}) {
    EXPECT_THAT(build_task([&](TaskArgs& task) { task.add_input(tensor); }),
                Fails(kInvalidProgram, "argument 0 is not a tensor of this run"));
  }
}

TEST_F(Building, KeepsTheFirstMistakeAndRecovers) {
  const Built built = build([&](Orchestration& graph) {
    EXPECT_FALSE(graph.failed());
    const Submitted refused = graph.submit(kernels_.noop, TaskArgs().add_output(in_));
    EXPECT_TRUE(graph.failed());
    graph.submit(kernels_.noop, TaskArgs().add_input(refused.output(), out_));
    graph.refuse({kIoError, "later"});
  });
  EXPECT_THAT(built, Fails(kWriteToInput, "task 0"));
  EXPECT_THROW(std::ignore = build([](Orchestration&) { throw std::logic_error("user's"); }),
               std::logic_error);
  EXPECT_EQ(build([](Orchestration&) {}).value()->labels.size(), 1U);
}

TEST_F(Building, RefusesWhatTheRunDoesNotHave) {
  EXPECT_THAT(build([](Orchestration& graph) { std::ignore = graph.tensor(3); }),
              Fails(kInvalidArgument, "asks for tensor 3, but the run has 3"));
  EXPECT_THAT(build([](Orchestration& graph) { std::ignore = graph.tensor("a\nb"); }),
              Fails(kInvalidArgument, R"(tensor "a\nb", but 0 of the run's have that name)"));
  EXPECT_THAT(build([](Orchestration& graph) { std::ignore = graph.scalar(0); }),
              Fails(kInvalidArgument, "asks for scalar 0, but the run has 0"));
  EXPECT_THAT(build([&](Orchestration& graph) {
                std::ignore = graph.submit(kernels_.noop, TaskArgs().add_output(io_)).output();
              }),
              Fails(kInvalidProgram, "output 0 is asked of a task that allocates 0"));
  EXPECT_THAT(build_task([](TaskArgs& task) { task.after(TaskId{0}); }),
              Fails(kInvalidProgram, "waits for an id that no earlier task of this run"));
  EXPECT_THAT(builder_.build(args_, nullptr), Fails(kInvalidArgument, "orchestration is empty"));
  args_.add(declared("in", Direction::kIn, {1}));
  EXPECT_THAT(build([](Orchestration&) {}), Fails(kInvalidArgument, "2 of the run's have that"));
  args_.add(declared("t", Direction::kTemp, {1}));
  EXPECT_THAT(build([](Orchestration&) {}), Fails(kInvalidArgument, "is in, out or inout"));
}

TEST_F(Building, RefusesKernelsOnTheWrongLane) {
  const auto mix = [&](const MixKernels& lanes) {
    return build([&](Orchestration& graph) { graph.submit(lanes, TaskArgs()); });
  };
  EXPECT_THAT(mix({}), Fails(kInvalidProgram, "it names no kernel"));
  EXPECT_THAT(mix({.aic = kernels_.add}), Fails(kInvalidProgram, R"("add" is a kernel for AIV)"));
  EXPECT_THAT(mix({.aiv1 = kernels_.matmul}),
              Fails(kInvalidProgram, R"("matmul" is a kernel for AIC)"));
}

TEST_F(Building, HoldsTasksToTheirKernelsSignatures) {
  const auto copy = [&](const std::function<void(TaskArgs&)>& describe) {
    return build_task(kernels_.copy, describe);
  };
  EXPECT_THAT(copy([&](TaskArgs& task) { task.add_input(in_); }),
              Fails(kInvalidProgram, R"("copy" takes 2 tensors and 0 scalars, not 1 and 0)"));
  EXPECT_THAT(copy([&](TaskArgs& task) { task.add_input(in_, io_); }),
              Fails(kInvalidProgram, R"(argument 1 was added with add_input, but "copy" uses it )"
                                     "as its output; use add_output"));
  EXPECT_THAT(copy([&](TaskArgs& task) { task.add_input(in_).add_output(io_.select(0, 0)); }),
              Fails(kInvalidProgram, R"(one shape; it was given "in" f32[4, 4], "io" f32[4])"));
  EXPECT_THAT(copy([&](TaskArgs& task) { task.add_input(io_).add_output(io_); }), Succeeds());
  EXPECT_THAT(copy([&](TaskArgs& task) { task.add_input(io_).add_output(io_.transpose()); }),
              Fails(kInvalidProgram, R"(argument 1 writes elements of "io" that argument 0 also )"
                                     "uses, through a different view; write to a temporary"));
  EXPECT_THAT(build_task(kernels_.matmul,
                         [&](TaskArgs& task) { task.add_input(in_, io_).add_output(io_); }),
              Fails(kInvalidProgram, "that argument 1 also uses; write to a temporary"));
}

TEST_F(Building, LimitsATasksTensorsScalarsAndBlocks) {
  const auto task_of = [&](int tensors, int scalars, std::int64_t blocks) {
    return build_task([&](TaskArgs& task) {
      for (int i = 0; i < tensors; ++i) task.add_output(kScratch);
      for (int i = 0; i < scalars; ++i) task.add_scalar(i);
      task.blocks(blocks);
    });
  };
  EXPECT_THAT(task_of(32, 16, 1 << 24), Succeeds());
  EXPECT_THAT(task_of(0, 0, 1), Succeeds());
  EXPECT_THAT(task_of(33, 16, 1), Fails(kInvalidProgram, "33 tensors and 16 scalars; the limits"));
  EXPECT_THAT(task_of(32, 17, 1), Fails(kInvalidProgram, "17 scalars; the limits are 32 and 16"));
  EXPECT_THAT(task_of(0, 0, 0), Fails(kInvalidProgram, "it has 0 blocks; use 1 to 16777216"));
  EXPECT_THAT(task_of(0, 0, (1 << 24) + 1), Fails(kInvalidProgram, "16777217 blocks"));
  EXPECT_THAT(task_of(0, 0, (std::int64_t{1} << 32) + 1), Fails(kInvalidProgram, "4294967297"));
}

TEST_F(Building, LimitsTemporaries) {
  EXPECT_THAT(allocate({DType::kU8, {65535, 65537}}), Succeeds());
  EXPECT_THAT(allocate({DType::kU8, {65536, 65536}, "t"}),
              Fails(kInvalidProgram, R"(tensor "t": it needs a known dtype, 1 to 5 dimensions and )"
                                     "at most 4294967295 elements"));
  EXPECT_THAT(allocate({DType{kDTypeCount}, {1}}), Fails(kInvalidProgram, "a known dtype"));
  EXPECT_THAT(allocate({DType::kU8, {1}, std::string(1024, 'n')}), Succeeds());
  EXPECT_THAT(allocate({DType::kU8, {1}, std::string(1025, 'n')}),
              Fails(kInvalidProgram, "its name is over 1024 bytes"));
  EXPECT_THAT(allocate({DType::kU64, {1U << 31}}, 64), Succeeds());
  EXPECT_THAT(allocate({DType::kU64, {1U << 31}}, 65),
              Fails(kOutOfMemory, "temporary 64 takes the temporaries past 1099511627776 bytes"));
  EXPECT_THAT(allocate({DType::kU8, {1}, "t", 255}), Succeeds());
  EXPECT_THAT(allocate({DType::kU8, {1}, "t", 256}),
              Fails(kInvalidProgram, R"(the initial value of "t", 256, is not a value of u8)"));
}

TEST_F(Building, LimitsKernelNamesAndTheirNumber) {
  const auto add = [&](std::string name) {
    return table_.add({std::move(name), CoreType::kAiv, [](const KernelContext&) {}});
  };
  EXPECT_THAT(add(std::string(1024, 'k')), Succeeds());
  EXPECT_THAT(add(std::string(1025, 'k')), Fails(kInvalidArgument, "1 to 1024 bytes"));
  EXPECT_THAT(add(""), Fails(kInvalidArgument, "1 to 1024 bytes"));
  EXPECT_THAT(add("noop"), Fails(kInvalidArgument, R"("noop": the name is taken)"));
  EXPECT_THAT(table_.add({.name = "hollow"}), Fails(kInvalidArgument, "it has no function"));
  EXPECT_THAT(register_builtins(table_), Fails(kInvalidArgument, R"("fill" is taken)"));
  while (table_.size() < 65535) ASSERT_TRUE(add(std::to_string(table_.size())));
  EXPECT_THAT(add("one more"), Fails(kInvalidArgument, "the limit is 65535 kernels"));
}

}  // namespace
}  // namespace lockstep
