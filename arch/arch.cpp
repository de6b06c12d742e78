#include "arch/arch.h"

#include <algorithm>
#include <array>

#include "arch/a2a3/a2a3.h"
#include "arch/a5/a5.h"

namespace lockstep {
namespace {

constexpr std::array kArchitectures{&kA2a3, &kA5};

static_assert(std::ranges::all_of(kArchitectures, [](const Arch* arch) {
  return arch->clusters <= kMaxClusters && arch->aicpu_threads >= 2 &&
         arch->aicpu_threads <= kMaxAicpuThreads && arch->clusters >= arch->aicpu_threads - 1;
}));

}  // namespace

std::span<const Arch* const> architectures() { return kArchitectures; }

const Arch* find_arch(std::string_view name) {
  for (const Arch* arch : kArchitectures) {
    if (arch->name == name) return arch;
  }
  return nullptr;
}

}  // namespace lockstep
