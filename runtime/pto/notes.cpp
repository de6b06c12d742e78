#include "runtime/pto/notes.h"

#include <bit>

#include "runtime/packet/task_label.h"

namespace lockstep::pto {

static_assert(std::has_unique_object_representations_v<TensorNote> &&
                  std::has_unique_object_representations_v<TaskTraits>,
              "their bytes are a key");

std::string site_text(std::source_location site) { return describe_site(site); }

std::uint32_t Notes::intern(const TaskTraits& traits, std::span<const TensorNote> tensors) {
  key_.assign(records_at<const char>(&traits), sizeof(traits));
  if (!tensors.empty()) key_.append(records_at<const char>(tensors.data()), tensors.size_bytes());
  if (const auto known = numbers_.find(key_); known != numbers_.end()) return known->second;
  const std::scoped_lock lock(notes_mutex_);
  notes_.push_back({traits, {tensors.begin(), tensors.end()}, site_text(traits.site)});
  return numbers_[key_] = size32(notes_) - 1;
}

std::source_location Notes::intern(abi::Site site) {
  const SiteRecord& record =
      sites_.try_emplace({site.file, site.line}, site.file, "", site.line, 0).first->second;
  return std::bit_cast<std::source_location>(&record);
}

const TaskNote& Notes::of(const KernelCall& call) const {
  const std::uint32_t number =
      call.scalars.empty() ? kNoIndex : static_cast<std::uint32_t>(call.scalars.back().bits);
  const std::scoped_lock lock(notes_mutex_);
  if (number < notes_.size()) return notes_[number];
  throw KernelError(ErrorCode::kInvalidProgram, "only its own orchestration can submit it");
}

}  // namespace lockstep::pto
