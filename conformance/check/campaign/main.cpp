// check_campaign TRIAL FIRST_SEED COUNT. It exits with 1 if the checker was ever wrong.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "conformance/check/campaign/campaign.h"

namespace lockstep::conformance {
namespace {

bool parse(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

int run_campaign(std::span<char* const> words) {
  const auto* trial = std::ranges::find_if(
      kTrials, [&](Trial known) { return words.size() == 4 && name_of(known) == words[1]; });
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  if (trial == kTrials.end() || !parse(words[2], first) || !parse(words[3], count)) {
    fmt::print(stderr, "usage: check_campaign TRIAL FIRST_SEED COUNT, where TRIAL is one of\n");
    for (const Trial known : kTrials) fmt::print(stderr, "  {}\n", name_of(known));
    return 2;
  }
  Campaign campaign;
  std::uint64_t mistaken = 0;
  std::uint64_t with_seed = 0;
  std::uint64_t wrong = 0;
  for (std::uint64_t done = 0; done < count; ++done) {
    const Campaign::Outcome outcome = campaign.attempt(*trial, first + done);
    mistaken += outcome.must_find ? 1 : 0;
    with_seed += outcome.has_seed ? 1 : 0;
    if (!outcome.complaint.empty() && ++wrong <= 5)
      fmt::print("seed {}: {}\n", first + done, outcome.complaint);
  }
  fmt::print("{}: {} programs, {} with a mistake, {} races with a seed, {} judged wrongly\n",
             name_of(*trial), count, mistaken, with_seed, wrong);
  return wrong == 0 ? 0 : 1;
}

}  // namespace
}  // namespace lockstep::conformance

int main(int argc, char** argv) { return lockstep::conformance::run_campaign({argv, argv + argc}); }
