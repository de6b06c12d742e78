#include "conformance/check/definedness.h"

#include <algorithm>

namespace lockstep::conformance {

void Definedness::define(std::uint32_t tensor, const Runs& runs) {
  auto& stretches = tensors_[tensor];
  for (const Run& run : runs) {
    auto at = stretches.upper_bound(run.begin);
    while (at != stretches.end() && at->second.run.begin < run.end) {
      Stretch& met = at->second;
      if (met.run.begin < run.begin)
        stretches.emplace_hint(at, run.begin, Stretch{{met.run.begin, run.begin}, met.origin});
      met.run.begin = run.end;
      at = met.run.end > run.end ? std::next(at) : stretches.erase(at);
    }
  }
}

void Definedness::spoil(std::uint32_t tensor, const Runs& runs, std::uint32_t origin) {
  define(tensor, runs);
  for (const Run& run : runs) {
    if (run.begin < run.end) tensors_[tensor].emplace(run.end, Stretch{run, origin});
  }
}

std::vector<Definedness::Stretch> Definedness::within(std::uint32_t tensor,
                                                      const Runs& runs) const {
  std::vector<Stretch> found;
  const auto& stretches = tensors_[tensor];
  if (stretches.empty()) return found;
  for (const Run& run : runs) {
    for (auto at = stretches.upper_bound(run.begin);
         at != stretches.end() && at->second.run.begin < run.end; ++at) {
      const Stretch& met = at->second;
      found.push_back(
          {{std::max(run.begin, met.run.begin), std::min(run.end, met.run.end)}, met.origin});
    }
  }
  return found;
}

}  // namespace lockstep::conformance
