// The command line of lockstep_search.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::props {

struct SearchFlags {
  double seconds;
  std::uint64_t seed;
  std::uint32_t tasks;
  std::uint64_t programs;
  std::string findings;
};

// `flags` comes in with the defaults. Returns the exit status if there is to be no search.
[[nodiscard]] std::optional<int> parse_search_flags(int argc, char** argv, std::uint32_t most_tasks,
                                                    SearchFlags& flags);

}  // namespace lockstep::props
