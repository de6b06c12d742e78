#include "fuzz/api/target.h"

#include "fuzz/api/episodes.h"

namespace lockstep::fuzz {
namespace {

struct Episode {
  const char* name;
  void (*play)(api::Session&);
};

// Some come several times, so that each case in them is met about as often.
constexpr auto kEpisodes = std::to_array<Episode>({
    {"numbers", api::convert_numbers},
    {"misuse", api::misuse_a_submitter},
    {"misuse", api::misuse_a_submitter},
    {"held", api::hold_tasks_back},
    {"threads", api::use_host_threads},
    {"arguments", api::misuse_arguments},
    {"kernel", api::run_a_user_kernel},
    {"kernel", api::run_a_user_kernel},
    {"peers", api::wait_for_peers},
    {"worker", api::use_a_worker},
    {"memory", api::use_device_memory},
    {"small device", api::fill_a_small_device},
    {"stream", api::stream_at_length},
    {"kernel mode", api::launch_in_kernel_mode},
    {"trace", api::trace_a_run},
    {"overlap", api::hold_a_run_in_flight},
    {"instruments", api::use_instruments},
});

}  // namespace

Complaint examine_api(Input input, Tally* tally) {
  api::Session session(input, tally);
  try {
    for (std::uint32_t left = session.choices.between(1, 3); left > 0; --left) {
      const Episode& episode = session.choices.pick(kEpisodes);
      session.episode = episode.name;
      episode.play(session);
    }
    session.check_still_works();
  } catch (const api::Violation& violation) {
    return session.episode + ": " + violation.text;
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
