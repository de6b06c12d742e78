#include "props/generate/choices.h"

#include <numeric>

#include "runtime/base/error.h"

namespace lockstep::props {

std::uint32_t Choices::below(std::size_t bound) {
  invariant(bound > 0 && std::in_range<std::uint32_t>(bound), "there is something to choose from");
  if (random_) return random_->below(static_cast<std::uint32_t>(bound));
  // As few bytes as the bound needs, so that one mutation changes one decision.
  std::uint64_t value = 0;
  for (std::uint64_t reach = 1; reach < bound && !bytes_.empty(); reach <<= 8) {
    value += bytes_.front() * reach;
    bytes_ = bytes_.subspan(1);
  }
  return static_cast<std::uint32_t>(value % bound);
}

std::size_t Choices::weighted(std::initializer_list<std::uint32_t> weights) {
  std::uint32_t rest = below(std::reduce(weights.begin(), weights.end()));
  std::size_t position = 0;
  for (const std::uint32_t weight : weights) {
    if (rest < weight) break;
    rest -= weight;
    ++position;
  }
  return position;
}

}  // namespace lockstep::props
