#include "runtime/pto/first_affected.h"

#include <map>

#include "runtime/pto/trial.h"

namespace lockstep::pto {
namespace {

// Past this, blocks are no longer recorded, and the first user is named if no recorded one differs.
constexpr std::size_t kMostBytesKept = std::size_t{256} << 20;

// A view that a block may write.
struct Change {
  DType dtype;
  std::vector<std::byte> before;
  std::vector<std::byte> after;
};
using Changes = std::vector<Change>;

Changes run_and_record(const KernelSpec& kernel, const KernelContext& context) {
  Changes changes;
  std::vector<std::size_t> written;
  for (std::size_t arg = 0; arg < context.call().args.size(); ++arg) {
    if (!writes(context.call().args[arg].access())) continue;
    written.push_back(arg);
    changes.push_back({context.call().view(arg).layout.dtype, contents_of(context, arg)});
  }
  kernel.function(context);
  for (std::size_t index = 0; index < written.size(); ++index) {
    changes[index].after = contents_of(context, written[index]);
  }
  return changes;
}

// Elements that the block left alone both times may differ: they are the poison itself.
bool wrote_alike(const Change& first, const Change& second) {
  if (first.dtype != second.dtype || first.after.size() != second.after.size()) return false;
  const std::size_t width = element_bytes(first.dtype);
  for (std::size_t at = 0; at < first.after.size(); at += width) {
    const auto left_alone = [&](const Change& change) {
      return std::memcmp(&change.before[at], &change.after[at], width) == 0;
    };
    if (!are_alike(&first.after[at], &second.after[at], first.dtype) &&
        !(left_alone(first) && left_alone(second))) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string find_first_affected(Executable& executable, Poisoning harmless, RunOptions seeded) {
  using Key = std::pair<Position, Lane>;
  struct Record {
    const TaskNote* note;
    Changes changes;
  };
  Kernels& kernels = executable.kernels();
  // Of the first run, until the second comes to them.
  std::map<Key, Record> recorded;
  std::size_t bytes_kept = 0;
  bool comparing = false;
  // The earliest in submission order, whatever the schedule.
  std::map<Position, std::string> affected;
  std::map<Position, std::string> readers;
  const auto name_in = [&](std::map<Position, std::string>& names, const Key& key,
                           const TaskNote& note) {
    if (!names.empty() && !(key.first < names.begin()->first)) return;
    const LoadedKernel& code = kernels.at(note.traits.kernels[std::to_underlying(key.second)]);
    names = {{key.first, describe(key.first, kernel_details(code.name, note.site))}};
  };

  seeded.kernel_wrapper = [&](std::uint32_t, const KernelSpec& kernel,
                              const KernelContext& context) {
    const TaskNote& note = kernels.notes().of(context.call());
    const Key key(position_of(context, note), context.lane());
    if (note.traits.is_watched == 0) return kernel.function(context);
    name_in(readers, key, note);
    const bool is_full = bytes_kept > kMostBytesKept;
    if (comparing ? !recorded.contains(key) : is_full) {
      if (!is_full) name_in(affected, key, note);
      return kernel.function(context);
    }
    Changes changes = run_and_record(kernel, context);
    if (comparing) {
      if (!std::ranges::equal(changes, recorded[key].changes, wrote_alike))
        name_in(affected, key, note);
      recorded.erase(key);
      return;
    }
    for (const Change& change : changes) bytes_kept += 2 * change.after.size();
    recorded[key] = {&note, std::move(changes)};
  };
  harmless.watched = harmless.strong_below;
  std::ignore = Trial::run(executable, harmless, seeded);
  comparing = true;
  if (Trial::run(executable, harmless.below(harmless.strong_below + 1), seeded).report &&
      !recorded.empty()) {
    name_in(affected, recorded.begin()->first, *recorded.begin()->second.note);
  }

  if (!affected.empty()) return affected.begin()->second;
  const std::string& read = executable.observed().watched_read;
  if (!read.empty()) return "the orchestration's get at " + read;
  return readers.empty() ? "" : readers.begin()->second;
}

}  // namespace lockstep::pto
