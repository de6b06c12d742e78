#include "props/oracles/rig.h"

#include <algorithm>

#include "props/oracles/examination.h"

namespace lockstep::props {

Rig::Rig(const RigOptions& options)
    : options_(options), workers_(architectures().size()), excuses_(allowed_differences().size()) {
  invariant(options.schedules > 0 || options.threads.has_value(), "a rig makes at least one run");
}

Rig::~Rig() = default;

RigWorker& Rig::worker_for(const Arch& arch, bool renew) {
  std::unique_ptr<RigWorker>& worker =
      workers_[std::ranges::find(architectures(), &arch) - architectures().begin()];
  if (worker == nullptr || renew) worker = std::make_unique<RigWorker>(arch);
  return *worker;
}

std::optional<Mismatch> Rig::examine(Trial trial, std::optional<Claim> only) {
  ++programs_;
  if (recent_.size() == kTrialsKept) recent_.pop_front();
  recent_.push_back(std::move(trial));
  if (recent_.back().runs.empty()) return std::nullopt;
  // Any claim about results may be the one that a race breaks.
  if (only == Claim::kNoRace) only.reset();
  return Examination(*this, recent_.back(), only).run();
}

std::optional<Mismatch> Rig::examine(const Program& program, std::uint64_t seed,
                                     std::optional<Claim> only) {
  return examine(draw_trial(program, seed, options_, Effort::kThorough), only);
}

std::optional<Mismatch> Rig::sample(Program program, std::uint64_t seed,
                                    std::optional<Claim> only) {
  return examine(draw_trial(std::move(program), seed, options_, Effort::kSampled), only);
}

std::optional<Mismatch> examine_case(Case trials) {
  Rig rig;
  for (Trial& trial : trials) {
    if (std::optional<Mismatch> mismatch = rig.examine(std::move(trial))) return mismatch;
  }
  return std::nullopt;
}

std::string probes_never_reached(const Probes& reached) {
  std::string names;
  for (std::size_t probe = 0; probe < reached.size(); ++probe) {
    if (reached[probe]) continue;
    names.append(names.empty() ? "" : ", ").append(name_of(static_cast<Probe>(probe)));
  }
  return names.empty() ? "none" : names;
}

}  // namespace lockstep::props
