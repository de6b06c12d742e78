#include "fuzz/packet/mutator.h"
#include "fuzz/packet/target.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  return lockstep::fuzz::mutate_packet({data, most}, size, seed, LLVMFuzzerMutate);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static lockstep::fuzz::PacketTarget target;
  lockstep::fuzz::abort_on(target.examine({data, size}));
  return 0;
}
