#include "runtime/kernel/table.h"

#include <fmt/core.h>

#include "runtime/base/checksum.h"
#include "runtime/packet/image.h"

namespace lockstep {

Result<KernelId> KernelTable::add(KernelSpec spec) {
  const auto refuse = [&](std::string_view why) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("cannot register kernel {}: {}", in_quotes(spec.name), why));
  };
  if (spec.name.empty() || spec.name.size() > kMaxNameBytes) {
    return refuse(fmt::format("a name has 1 to {} bytes", kMaxNameBytes));
  }
  if (!spec.function) return refuse("it has no function");
  if (ids_.contains(spec.name)) return refuse("the name is taken");
  if (entries_.size() == kNoKernel)
    return refuse(fmt::format("the limit is {} kernels", kNoKernel));
  const KernelId id{checksum(std::as_bytes(std::span(spec.name))) << 16 | entries_.size()};
  Entry entry{id, std::make_unique<const KernelSpec>(std::move(spec))};
  // Room first, so that running out of memory adds it to neither.
  if (entries_.size() == entries_.capacity()) make_room_in(entries_);
  ids_.emplace(entry.spec->name, id);
  entries_.push_back(std::move(entry));
  return id;
}

KernelId KernelTable::find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? KernelId::kNone : found->second;
}

}  // namespace lockstep
