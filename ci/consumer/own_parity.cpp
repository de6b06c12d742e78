// Runs the project's program on every chip, runtime and executor, and compares the runs.
// With --overwrite its kernel has a mistake.
#include <iostream>

#include "conformance/parity/scene_parity.h"
#include "conformance/scenes/scene_run.h"
#include "running_sum.h"

namespace conformance = lockstep::conformance;

int main(int count, char** words) {
  const bool overwrite = count == 2 && std::string_view(words[1]) == "--overwrite";
  const auto body = [overwrite](const lockstep::KernelContext& task) {
    consumer::running_sum(task);
    if (overwrite) task.output<float>(1)[0] = 0;
  };
  const conformance::Scene scene =
      conformance::make_scene("sum_twice", [&](conformance::SceneRun& run) {
        const lockstep::KernelId kernel = run.kernel("running_sum", lockstep::CoreType::kAiv, body);
        run.in("x", std::vector<float>{1, 2, 3, 4});
        run.out("y", {.values = {1, 4, 10, 20}});
        return run.expect_tasks(
            2, [&](lockstep::Orchestration& graph) { consumer::sum_twice(graph, kernel); });
      });

  const conformance::SceneParity parity =
      examine_scene(scene, lockstep::props::draw_setups(/*seed=*/1, {}));
  if (parity.mismatch) {
    std::cout << to_string(*parity.mismatch) << '\n';
    return 1;
  }
  std::cout << parity.schedules << " runs agree\n";
  return parity.schedules == 0 ? 1 : 0;
}
