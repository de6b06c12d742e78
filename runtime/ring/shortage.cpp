#include "runtime/ring/shortage.h"

#include <fmt/format.h>

namespace lockstep {
namespace {

std::string amount_of(Resource resource, std::uint64_t amount) {
  const char* plural = amount == 1 ? "" : "s";
  if (resource == Resource::kSlots) return fmt::format("{} task slot{}", amount, plural);
  if (resource == Resource::kHeap) return fmt::format("{} byte{} of heap", amount, plural);
  return fmt::format("{} dependency record{}", amount, plural);
}

std::string setting_of(Resource resource, std::uint64_t amount, std::uint32_t ring) {
  const std::string setting = resource == Resource::kSlots ? fmt::format("a window of {}", amount)
                              : resource == Resource::kHeap
                                  ? fmt::format("a heap of {} bytes", amount)
                                  : amount_of(resource, amount);
  return fmt::format("{} for ring {}", setting, ring);
}

std::string describe_request(const Shortage& shortage, const RingSet& rings) {
  return fmt::format("{} needs {}, and ring {} has {} in all", shortage.requester,
                     amount_of(shortage.resource, shortage.amount), shortage.ring,
                     rings[shortage.ring].meter(shortage.resource).capacity());
}

std::string describe_holder(const Shortage::Holder& holder, std::uint64_t pinned) {
  if (holder.depth == 0) {
    return fmt::format(
        ". The orchestration's own scope holds {} until the run ends; put the tasks and "
        "temporaries in scopes that close, or enlarge the ring",
        pinned);
  }
  const std::string site = describe_site(holder.site);
  return fmt::format(
      ". The scope at depth {} that starts with task {}{} holds {} until it closes; divide it, or "
      "enlarge the ring",
      holder.depth, holder.first_task, site.empty() ? "" : " (" + site + ")", pinned);
}

// For each meter, wanted(ring, resource) if that is more than it has.
template <class Wanted>
std::string describe_sizes(const RingSet& rings, bool is_complete, const Wanted& wanted) {
  std::vector<std::string> sizes;
  for (std::uint32_t ring = 0; ring < kRings; ++ring) {
    for (const Resource resource : kResources) {
      const std::uint64_t amount = wanted(rings[ring].meter(resource), ring, resource);
      if (amount > rings[ring].meter(resource).capacity())
        sizes.push_back(setting_of(resource, amount, ring));
    }
  }
  const std::string list = fmt::to_string(fmt::join(sizes, " and "));
  return is_complete ? list + " would have been enough" : "it takes at least " + list;
}

}  // namespace

std::string describe_exhaustion(const Shortage& shortage, const RingSet& rings, bool is_complete) {
  const auto needed = [](const Meter& meter, std::uint32_t, Resource) { return meter.needed(); };
  const bool is_held = shortage.holder && shortage.pinned != 0;
  return fmt::format("{}{}: {}", describe_request(shortage, rings),
                     is_held ? describe_holder(*shortage.holder, shortage.pinned) : "",
                     describe_sizes(rings, is_complete, needed));
}

std::string describe_vain_wait(const Shortage& shortage, const RingSet& rings, bool is_complete,
                               std::string_view stall) {
  // Nothing has been given back since, so what is in use now is all that the rest of the run takes.
  // Its dependency records cannot be counted without running it.
  const auto never_waiting = [&](const Meter& meter, std::uint32_t ring, Resource resource) {
    const bool is_it = ring == shortage.ring && resource == shortage.resource;
    return std::max(
        {meter.in_use(), meter.needed(), is_it ? shortage.in_use + shortage.amount : 0});
  };
  return fmt::format(
      "{}, of which unfinished tasks pin {}. If those wait for later tasks, {}; {}",
      describe_request(shortage, rings), shortage.in_use,
      describe_sizes(rings, is_complete && shortage.resource != Resource::kDependencies,
                     never_waiting),
      stall);
}

}  // namespace lockstep
