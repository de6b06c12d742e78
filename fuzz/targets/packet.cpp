#include "fuzz/packet/mutator.h"
#include "fuzz/packet/target.h"

// libFuzzer takes these as coverage. Rules that compile to no branch would otherwise look alike.
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] std::array<std::uint8_t, 1 << 13> rules;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  return lockstep::fuzz::mutate_packet({data, most}, size, seed, LLVMFuzzerMutate);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static lockstep::fuzz::PacketTarget target;
  lockstep::fuzz::abort_on(target.examine({data, size}));
  rules[target.last_rule() % rules.size()] = 1;
  return 0;
}
