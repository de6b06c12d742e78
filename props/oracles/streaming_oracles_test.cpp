// The ring model on programs worked out by its rules, and the oracles on doctored runs.
#include <gmock/gmock.h>

#include "props/oracles/buffer_lives.h"
#include "props/oracles/fit.h"
#include "props/oracles/idle_cores.h"
#include "props/oracles/test_support.h"
#include "props/run/lowering.h"

namespace lockstep::props {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

const std::string kDummy = R"({"dummy": {}})";

std::string temp_json(const std::string& name, int bytes) {
  return tensor_json(name, "u8", '[' + std::to_string(bytes) + ']', "temp");
}

std::string nested(int depth, const std::string& tasks) {
  return depth == 0 ? tasks : scope_json("", nested(depth - 1, tasks));
}

Program on_one_byte(const std::string& tasks, const std::string& graphs = "") {
  return parsed(
      program_json(tensor_json("x", "u8", "[1]", "inout", R"("fill": 1)"), tasks, graphs));
}

TEST(RingModel, SiblingScopesShareARing) {
  const RingModel model(on_one_byte(
      joined({kDummy, scope_json(temp_json("t", 65), joined({kDummy, kDummy})),
              scope_json(joined({temp_json("t", 0), temp_json("u", 128)}), kDummy), kDummy})));
  EXPECT_THAT(model.least(), ElementsAre(RingSize{2, 0}, RingSize{2, 192}, RingSize{}, RingSize{}));
  EXPECT_EQ(model.enough(), model.least());
  EXPECT_EQ(model.total()[1], (RingSize{3, 320}));
}

TEST(RingModel, InTheLastRingAnOpenScopeHoldsTheClosedOnesBehindIt) {
  const std::string pair = nested(1, joined({kDummy, kDummy}));
  EXPECT_EQ(RingModel(on_one_byte(nested(3, joined({pair, pair, kDummy})))).least()[3].slots, 2U);
  EXPECT_EQ(RingModel(on_one_byte(nested(3, joined({pair, kDummy, pair, pair})))).least()[3].slots,
            5U);
}

TEST(RingModel, ACallTakesOneBlockOfTheNextRing) {
  const std::string graphs =
      joined({graph_json("inner", "", "", R"("tensors": [)" + temp_json("t", 100) + ']'),
              graph_json("outer", "", joined({call_json("inner"), call_json("inner")}),
                         R"("tensors": [)" + temp_json("t", 1) + ']')});
  const RingModel model(on_one_byte(joined({call_json("outer"), call_json("outer")}), graphs));
  EXPECT_THAT(model.least(), ElementsAre(RingSize{2, 0}, RingSize{0, 192}, RingSize{}, RingSize{}));
  EXPECT_EQ(model.enough()[1].heap_bytes, 320U);
}

TEST(RingModel, AKernelsOutputIsAllocatedWithItsTask) {
  const Program program = on_one_byte(nested(
      2, scope_json(temp_json("t", 1),
                    joined({scope_json(temp_json("u", 1)), task_json("copy", R"("x", "t")")}))));
  EXPECT_EQ(RingModel(program).least()[3].heap_bytes, 128U);
  EXPECT_EQ(
      RingModel(program, made_by_kernels(program, {.kernel_outputs = true})).least()[3].heap_bytes,
      64U);
}

TEST(Interpreter, OnlyAStreamedOrchestrationWaitsForElements) {
  const Program program = on_one_byte(
      joined({task_json("add_scalar", R"("x", "x")", R"("scalars": [2])"),
              task_json("add_scalar", R"("x", "x")", R"("scalars": [{"element": "x"}])")}));
  EXPECT_EQ(interpret(program).error().error.code, ErrorCode::kHostElementAccess);
  EXPECT_EQ(interpret(program, kA2a3, Runtime::kStreaming).value().outputs[0].bytes,
            Bytes{std::byte{6}});
}

TEST(FitOracle, NoticesEachFalseReport) {
  const RingModel model(on_one_byte(joined({kDummy, kDummy, kDummy})));
  const RingSizes need = model.least();
  const RingSizes fits = tightest(need);
  const RingSizes two = each_ring({2, 1, 1});
  const RingSizes four{RingSize{4}};
  EXPECT_EQ(check_ring_use(model, fits, {need, need}), std::nullopt);
  EXPECT_THAT(check_ring_use(model, two, {need, need}),
              Optional(HasSubstr("the run succeeded, though")));
  EXPECT_THAT(check_ring_use(model, fits, {four, need}),
              Optional(HasSubstr("the peak is 4 and the size only 3")));
  EXPECT_THAT(check_ring_use(model, fits, {{}, need}), Optional(HasSubstr("the peak only 0")));
  EXPECT_THAT(check_ring_use(model, fits, {need, four}),
              Optional(HasSubstr("the reported need is 4")));
  EXPECT_THAT(check_ring_use(model, fits, {need, {}}),
              Optional(HasSubstr("the reported need only 0")));

  const RingUse use{{RingSize{2}}, need};
  EXPECT_EQ(check_shortage(model, two, use, "ring 0: 3 would have been enough"), std::nullopt);
  EXPECT_THAT(check_shortage(model, two, use, "ring 1: 3 would have been enough"),
              Optional(HasSubstr("names no ring")));
  EXPECT_THAT(check_shortage(model, two, use, "ring 0: at least 3"),
              Optional(HasSubstr("does not give")));
}

// Tasks 0 and 1 each fill a temp of their own, and task 2 follows task 0.
class TwoTemps : public SoundRun {
 protected:
  static constexpr std::uint64_t kSlowNs = 54'000'000'000;

  TwoTemps()
      : SoundRun(scope_json(joined({temp_json("t", 8), temp_json("u", 8)}),
                            joined({task_json("fill", R"("t")", R"("scalars": [1])"),
                                    task_json("fill", R"("u")", R"("scalars": [1])"),
                                    task_json("fill", R"("t")", R"("scalars": [2])")}))) {}

  static BlockEvent event(std::uint32_t task, std::uint32_t core, std::uint64_t start_ns,
                          std::uint64_t end_ns) {
    return {task, 0, lockstep::Lane::kAiv0, CoreId{core}, start_ns, end_ns};
  }
};

TEST_F(TwoTemps, BuffersMayShareBytesOnlyInTurn) {
  const auto lives = [&](std::uintptr_t second_address, std::uint64_t second_start_ns) {
    const Trace trace{event(0, 1, 0, 10), event(2, 1, 30, 40),
                      event(1, 2, second_start_ns, second_start_ns + 5)};
    const std::vector<ArgumentAddress> addresses{
        {0, 0, 64, 72}, {1, 0, second_address, second_address + 8}, {2, 0, 64, 72}};
    return check_buffer_lives(image_.view(), trace, addresses);
  };
  EXPECT_EQ(lives(72, 20), std::nullopt);
  EXPECT_EQ(lives(64, 40), std::nullopt);
  EXPECT_THAT(lives(71, 20), Optional(HasSubstr(R"("t" and "u" are in use at once)")));
}

TEST_F(TwoTemps, OnlyItsConsumersWaitForASlowKernel) {
  const auto idle = [&](std::uint32_t core, std::uint64_t start_ns) {
    const Trace trace{event(0, 1, 0, kSlowNs), event(2, 1, kSlowNs + 20, kSlowNs + 30),
                      event(1, core, start_ns, start_ns + 5)};
    return check_no_idle_core(image_.view(), trace, setup_);
  };
  EXPECT_EQ(idle(2, 10), std::nullopt);
  EXPECT_THAT(idle(2, kSlowNs), Optional(HasSubstr("task 1")));
  EXPECT_THAT(idle(1, kSlowNs), Optional(HasSubstr("only 1 cores were busy")));
}

}  // namespace
}  // namespace lockstep::props
