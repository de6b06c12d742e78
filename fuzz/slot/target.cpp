#include "fuzz/slot/target.h"

#include <fmt/core.h>

#include <map>

#include "fuzz/slot/tamper.h"
#include "fuzz/support/devices.h"

namespace lockstep::fuzz {
namespace {

constexpr std::uint32_t kMostOperations = 32;

// One input's sequence of operations. Each acts on the current device and, unless the choices say
// otherwise, on its newest slot, so that short inputs get as far as running something.
class Session {
 public:
  Session(std::span<Sample> samples, Input input, Snapshot& scratch, Tally* tally)
      : samples_(samples), choices_(input), scratch_(scratch), tally_(tally) {
    history_.regions.reserve(64);
    history_.seals.reserve(8);
    switch_device();
  }

  Complaint run() {
    for (std::uint32_t count = 1; count <= kMostOperations && operate(); ++count) {
      if (complaint_) return complaint_;
      if (device_->complaint()) return fmt::format("operation {} {}", count, *device_->complaint());
    }
    for (auto& [number, device] : devices_) {
      device.close_everything();
      if (device.complaint()) return "after closing everything " + *device.complaint();
    }
    return std::nullopt;
  }

 private:
  // False at the end of the input.
  bool operate() {
    switch (choices_.weighted({1, 32, 36, 6, 96, 8, 5, 10, 5, 6, 6, 6, 2, 2})) {
      case 0: return false;
      case 1: bind_and_load(); break;
      case 2: load_tampered(); break;
      case 3: load_again(); break;
      case 4:
        if (device_->slot_count() > 0) use(some_slot());
        break;
      case 5: remember(device_->seal(capacity_for(choices_.pick(samples_)))); break;
      case 6:
        if (device_->slot_count() > 0) device_->close(some_slot());
        break;
      case 7:
        if (device_->tensor_count() > 0) device_->free(mostly_newest(device_->tensor_count()));
        break;
      case 8: switch_device(); break;
      case 9: reserve(); break;
      case 10: remember(device_->seal_reserved()); break;
      case 11: device_->fail_after(choices_.below(choices_.percent(50) ? 6 : 2)); break;
      case 12: seal_for_plan(); break;
      default: device_->close_everything(); break;
    }
    return true;
  }

  // Two of each chip. All hand out the same addresses and generations, so a seal of one may differ
  // from a seal of another in a single field.
  void switch_device() {
    const std::size_t chips = architectures().size();
    const std::uint32_t number = choices_.below(2 * chips);
    const DeviceId id{static_cast<std::uint32_t>(number / chips)};
    device_ = &devices_.try_emplace(number, *architectures()[number % chips], id, scratch_, tally_)
                   .first->second;
  }

  std::size_t mostly_newest(std::size_t count) {
    return choices_.percent(25) ? choices_.below(count) : count - 1;
  }
  std::size_t some_slot() { return mostly_newest(device_->slot_count()); }

  SlotCapacity capacity_for(const Sample& sample) {
    SlotCapacity capacity = device_->needs_of(sample);
    // Exact, larger, or larger but for one region that is a byte short.
    if (const std::size_t fit = choices_.weighted({3, 3, 2}); fit != 0) {
      const auto tight = fit == 2 ? choices_.pick(kSlotSizes) : nullptr;
      const std::uint32_t slack = 2 * choices_.below(256);
      for (const auto size : kSlotSizes) {
        std::uint64_t& bytes = capacity.*size;
        bytes = size == tight && bytes > 0 ? bytes - 1 : bytes + slack;
      }
    }
    return capacity;
  }

  void remember(const std::optional<SlotIdentity>& seal) {
    if (!seal) return;
    history_.seals.push_back(*seal);
    for (const auto region : kSlotRegions) history_.regions.push_back((*seal).*region);
  }

  // Into memory that looks like the registry of a slot in use.
  void reserve() {
    const Registry leftovers =
        device_->slot_count() > 0 ? device_->model_of(some_slot()).registry : Registry{};
    device_->reserve(capacity_for(choices_.pick(samples_)), leftovers);
  }

  void seal_for_plan() {
    std::vector<Requirements> graphs(choices_.below(4));
    SlotCapacity largest;
    for (Requirements& graph : graphs) {
      graph = {.arch = device_->arch().id, .capacity = device_->needs_of(choices_.pick(samples_))};
      for (const auto size : kSlotSizes)
        largest.*size = std::max(largest.*size, graph.capacity.*size);
    }
    const std::uint32_t mix = graphs.size() > 1 ? choices_.below(4) : 0;
    if (mix == 2) graphs.back().arch = ArchId{};
    if (mix == 3) ++graphs.back().packet_version;
    const Result<Requirements> plan = plan_for(graphs);
    if (plan.has_value() != (!graphs.empty() && mix < 2) || (plan && plan->capacity != largest)) {
      complaint_ = "a plan is not the largest of each size, for one chip and version";
    } else if (plan) {
      remember(device_->seal(plan->capacity));
    }
  }

  // Gives each tensor an allocation of its own, or puts them all in one: apart, or anywhere.
  std::optional<std::vector<Region>> allocate_for(const Sample& sample) {
    constexpr std::uint64_t kPitch = 24;
    std::optional<Region> shared;
    if (choices_.percent(50)) shared = allocate(kPitch * (sample.arguments + 1));
    const bool scattered = shared && choices_.percent(40);
    std::vector<Region> regions;
    regions.reserve(sample.arguments);
    for (std::uint32_t index = 0; index < sample.arguments; ++index) {
      const props::Tensor& tensor = sample.program.tensors[index];
      const std::uint64_t bytes = props::byte_count(tensor);
      const std::uint64_t offset =
          scattered ? align_up(choices_.below(2 * kPitch), element_bytes(tensor.dtype))
                    : kPitch * index;
      const std::optional<Region> region =
          shared ? Region{shared->base + offset, bytes} : allocate(bytes);
      if (!region) return std::nullopt;
      regions.push_back(*region);
    }
    return regions;
  }

  std::optional<Region> allocate(std::uint64_t bytes) {
    const std::optional<Region> region = device_->allocate(bytes);
    if (region) history_.regions.push_back(*region);
    return region;
  }

  void bind_and_load() {
    Sample& sample = choices_.pick(samples_);
    if (device_->slot_count() == 0 || choices_.percent(50)) {
      remember(device_->seal(capacity_for(sample)));
    }
    if (device_->slot_count() == 0) return;
    std::optional<std::vector<Region>> tensors = allocate_for(sample);
    if (!tensors) return;
    const std::size_t slot = some_slot();
    latest_ = Launch{&sample, device_->seal_of(slot), std::move(*tensors)};
    device_->load(slot, *latest_, std::nullopt);
  }

  void load_tampered() {
    if (!latest_ || device_->slot_count() == 0) {
      bind_and_load();
      return;
    }
    Launch launch = *latest_;
    for (std::uint32_t count = choices_.percent(25) ? 2 : 1; count > 0; --count) {
      tamper(launch, history_, choices_);
    }
    device_->load(some_slot(), launch, std::nullopt);
  }

  // By now its slot may be closed, or its device not the current one.
  void load_again() {
    if (!latest_ || device_->slot_count() == 0) return;
    std::optional<std::size_t> flipped_bit;
    if (choices_.percent(50)) flipped_bit = choices_.below(1 << 16);
    device_->load(some_slot(), *latest_, flipped_bit);
  }

  RunOptions some_options() {
    RunOptions options{.seed = choices_.below(4)};
    if (choices_.percent(25)) options.poison = options.seed;
    if (choices_.percent(25)) options.aicpu_threads = choices_.percent(20) ? 1 : 2;
    if (choices_.percent(10)) options.kernel_timeout = std::chrono::nanoseconds(1);
    return options;
  }

  // Mostly the latest; else a stale one, or one that is yet to come.
  Attempt some_attempt(std::size_t slot) {
    const std::uint64_t latest = std::to_underlying(device_->model_of(slot).registry.attempt);
    return Attempt{choices_.percent(20) ? latest + 1 - choices_.below(4) : latest};
  }

  void use(std::size_t slot) {
    const SlotModel& model = device_->model_of(slot);
    std::size_t step = choices_.weighted({6, 6, 6, 30, 20, 10, 1, 2});
    // The step that is due.
    if (step == 3)
      step = std::min<std::size_t>(std::to_underlying(model.registry.attempt_state), 2);
    switch (step) {
      case 0: device_->restore(slot, some_options().poison); break;
      case 1: {
        const Attempt attempt = some_attempt(slot);
        device_->run(slot, attempt, some_options());
        break;
      }
      case 2: {
        const Attempt attempt = some_attempt(slot);
        device_->retire(slot, attempt, static_cast<Retirement>(choices_.weighted({4, 4, 1})));
        break;
      }
      case 4: device_->execute(slot, some_options()); break;
      case 5: {
        const Registry registry = tampered_registry(model, history_, choices_);
        device_->overwrite_registry(slot, registry, !choices_.percent(15));
        break;
      }
      case 6: device_->poison_slot(slot); break;
      default:
        device_->rewrite(slot,
                         choices_.percent(50) ? &SlotIdentity::definitions : &SlotIdentity::packet);
    }
  }

  std::span<Sample> samples_;
  props::Choices choices_;
  Snapshot& scratch_;
  Tally* tally_;
  std::map<std::uint32_t, CheckedDevice> devices_;
  CheckedDevice* device_ = nullptr;
  History history_;
  Complaint complaint_;
  // The latest launch as it was bound, before any tampering.
  std::optional<Launch> latest_;
};

}  // namespace

Complaint SlotTarget::examine(Input input, Tally* tally) {
  return Session(samples_, input, scratch_, tally).run();
}

}  // namespace lockstep::fuzz
