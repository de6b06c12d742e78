#include "arch/arch.h"

namespace lockstep {

const Arch* find_arch(std::string_view name) {
  for (const Arch* arch : architectures()) {
    if (arch->name == name) return arch;
  }
  return nullptr;
}

}  // namespace lockstep
