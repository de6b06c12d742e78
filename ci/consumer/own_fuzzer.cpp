// A libFuzzer target of the project's own. The input makes the generator's choices.
#include <cstdlib>
#include <iostream>

#include "props/generate/generator.h"
#include "props/oracles/rig.h"
#include "props/search/finding.h"

namespace props = lockstep::props;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  props::Choices choices({data, size});
  const std::uint32_t seed = choices.below(1 << 16);
  // With no threads, the verdict depends on the input alone.
  props::Rig rig({.threads = std::nullopt});
  if (const auto mismatch = rig.sample(generate_program(choices, props::kAnyProgram), seed)) {
    std::cerr << report_finding(props::shrink_finding({rig.recent_case(), *mismatch}), "findings");
    std::abort();
  }
  return 0;
}
