#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/kernel/context.h"

namespace lockstep {

// A position in a table and a hash of the kernel's name. Tables that register the same kernels in
// the same order give the same ids, and an id never selects a kernel of another name.
enum class KernelId : std::uint64_t { kNone = ~std::uint64_t{0} };

constexpr std::uint16_t position_of(KernelId id) { return static_cast<std::uint16_t>(id); }

enum class CoreType : std::uint8_t { kAic, kAiv, kAny };

// Blocks and tasks call it from several host threads at once.
using KernelFunction = std::function<void(const KernelContext&)>;

// Which arguments of one task may share elements, where one is read and the other written.
enum class Aliasing : std::uint8_t { kAny, kSameViewOnly, kNone };

// What a kernel needs of its tasks. A task that does not fit is refused before anything runs.
struct Signature {
  std::vector<Access> tensors;
  std::uint32_t scalars = 0;
  Aliasing aliasing = Aliasing::kAny;
  // Optional. Sees only calls with the right counts, and returns what is wrong, or null.
  const char* (*check)(const KernelCall&) = nullptr;
  // Promises that `check` looks at no buffer or offset. Tasks that differ only in those are then
  // checked once.
  bool check_ignores_places = false;
};

struct KernelSpec {
  // Packets refer to the kernel by this name.
  std::string name;
  CoreType core = CoreType::kAiv;
  KernelFunction function;
  std::optional<Signature> signature;
  // Lets it call barrier() and cluster_barrier(). It then runs on a stack of its own, of 1 MiB.
  bool waits_for_peers = false;

  // A kernel for any core gets a vector core.
  [[nodiscard]] Lane own_lane() const { return core == CoreType::kAic ? Lane::kAic : Lane::kAiv0; }
  [[nodiscard]] bool runs_on(Lane lane) const {
    return core == CoreType::kAny || (core == CoreType::kAic) == (lane == Lane::kAic);
  }
  [[nodiscard]] bool takes(std::size_t tensors, std::size_t scalars) const {
    return !signature || (signature->tensors.size() == tensors && signature->scalars == scalars);
  }

  [[nodiscard]] bool fits_in_any_place() const {
    return !signature || signature->check == nullptr || signature->check_ignores_places;
  }

  // Why this kernel cannot run the call, or null. Ask again once boundary scalars are resolved.
  [[nodiscard]] const char* misfit(const KernelCall& call) const {
    if (!runs_on(call.lane)) return "the kernel is for the other type of core";
    if (!signature) return nullptr;
    if (!takes(call.args.size(), call.scalars.size())) return "wrong number of tensors or scalars";
    for (std::size_t arg = 0; arg < call.args.size(); ++arg) {
      if (!allows(call.args[arg].access(), signature->tensors[arg])) {
        return "a tensor is tagged with less access than the kernel needs";
      }
    }
    if (signature->check == nullptr || call.has_boundary_scalars()) return nullptr;
    return signature->check(call);
  }
};

// Kernels by id and by name. Specs stay where they are for the table's life. Add from one thread,
// and not during a run.
class KernelTable {
 public:
  // Fails, adding nothing, for a name that is empty, too long or taken, or an empty function.
  [[nodiscard]] Result<KernelId> add(KernelSpec spec);

  // kNone for an unknown name.
  [[nodiscard]] KernelId find(std::string_view name) const;

  // Null for an unknown id.
  [[nodiscard]] const KernelSpec* spec(KernelId id) const {
    const std::size_t position = position_of(id);
    return position < entries_.size() && entries_[position].id == id ? entries_[position].spec.get()
                                                                     : nullptr;
  }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  // In order of registration.
  [[nodiscard]] const KernelSpec& at(std::size_t position) const {
    return *entries_[position].spec;
  }

 private:
  struct Entry {
    KernelId id;
    std::unique_ptr<const KernelSpec> spec;
  };

  std::vector<Entry> entries_;
  std::map<std::string_view, KernelId> ids_;
};

}  // namespace lockstep
