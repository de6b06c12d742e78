#include "conformance/cli/ring_use.h"

#include <fmt/core.h>

#include <vector>

#include "conformance/text/json_text.h"

namespace lockstep::conformance {
namespace {

struct Resource {
  std::string_view flag;
  std::uint64_t RingSize::* amount;
};

constexpr std::array kResources{Resource{"window", &RingSize::slots},
                                Resource{"heap", &RingSize::heap_bytes},
                                Resource{"dependencies", &RingSize::dependencies}};
// A task can wait for its producers in place of a dependency record.
constexpr auto kNeededResources = std::span(kResources).first<2>();

std::vector<std::string> by_ring(const RingSizes& sizes, const Resource& resource) {
  std::vector<std::string> amounts;
  for (const RingSize& ring : sizes) amounts.push_back(std::to_string(ring.*resource.amount));
  return amounts;
}

std::string sizes_text(const RingSizes& sizes, std::span<const Resource> resources) {
  std::vector<std::string> parts;
  for (const Resource& resource : resources)
    parts.push_back(fmt::format("{} {}", resource.flag, joined(by_ring(sizes, resource), ",")));
  return joined(parts, "; ");
}

std::string sizes_json(const RingSizes& sizes, std::span<const Resource> resources) {
  JsonObject object;
  for (const Resource& resource : resources)
    object.json(resource.flag, json_list(by_ring(sizes, resource)));
  return object.str();
}

}  // namespace

std::string ring_use_text(const RingUse& use) {
  return fmt::format("rings, peak: {}\nrings, needed: {}\n", sizes_text(use.peak, kResources),
                     sizes_text(use.needed, kNeededResources));
}

std::string ring_use_json(const RingUse& use) {
  return JsonObject()
      .json("peak", sizes_json(use.peak, kResources))
      .json("needed", sizes_json(use.needed, kNeededResources))
      .str();
}

}  // namespace lockstep::conformance
