#include "props/oracles/fit.h"

#include <fmt/core.h>

#include <span>

namespace lockstep::props {
namespace {

struct Resource {
  const char* name;
  std::uint64_t RingSize::* amount;
};

constexpr std::array kResources{Resource{"slots", &RingSize::slots},
                                Resource{"heap bytes", &RingSize::heap_bytes},
                                Resource{"dependency records", &RingSize::dependencies}};

// Describes the first amount in `lower` that is above that in `upper`.
Complaint check_at_most(const char* lower_name, const RingSizes& lower, const char* upper_name,
                        const RingSizes& upper, std::size_t resources = 2) {
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    for (const auto& [name, amount] : std::span(kResources).first(resources)) {
      if (lower[ring].*amount <= upper[ring].*amount) continue;
      return fmt::format("of ring {}'s {}, {} is {} and {} only {}", ring, name, lower_name,
                         lower[ring].*amount, upper_name, upper[ring].*amount);
    }
  }
  return std::nullopt;
}

Complaint check_report(const RingModel& model, const RingSizes& sizes, const RingUse& use,
                       bool is_whole) {
  Complaint complaint = check_at_most("the peak", use.peak, "the size", sizes, kResources.size());
  if (!complaint)
    complaint = check_at_most("the reported need", use.needed, "the real need", model.enough());
  if (complaint || !is_whole) return complaint;
  return check_at_most("the real need", model.least(), "the reported need", use.needed);
}

}  // namespace

Complaint check_ring_use(const RingModel& model, const RingSizes& sizes, const RingUse& use) {
  if (Complaint complaint = check_at_most("the need", model.least(), "the size", sizes)) {
    return "the run succeeded, though " + *complaint;
  }
  if (Complaint complaint = check_report(model, sizes, use, /*is_whole=*/true)) return complaint;
  if (Complaint complaint = check_at_most("the need", use.needed, "the peak", use.peak))
    return complaint;
  return check_at_most("the peak", use.peak, "all that the program takes", model.total());
}

Complaint check_shortage(const RingModel& model, const RingSizes& sizes, const RingUse& use,
                         std::string_view message) {
  const bool is_whole = names_the_whole_need(message);
  if (!is_whole && model.reads_before_shortage(sizes) == model.waiting_reads()) {
    return fmt::format("the deadlock does not give the sizes that are enough: {}", message);
  }
  if (Complaint complaint = check_report(model, sizes, use, is_whole)) return complaint;
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    for (const auto& [name, amount] : std::span(kResources).first(2)) {
      const std::uint64_t needed = use.needed[ring].*amount;
      if (needed > sizes[ring].*amount && message.contains(fmt::format("ring {}", ring)) &&
          message.contains(std::to_string(needed))) {
        return std::nullopt;
      }
    }
  }
  return fmt::format("the deadlock names no ring that is too small, with its need: {}", message);
}

}  // namespace lockstep::props
