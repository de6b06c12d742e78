#pragma once

#include <string>
#include <vector>

namespace lockstep::bench {

// A program, looked for on the PATH unless it has a folder, and its arguments.
using Command = std::vector<std::string>;

// Runs it with no shell, since starting one would be timed too. Returns its standard output and
// error together, and throws unless it exits with 0.
std::string output_of(const Command& command);

// The number that follows the last `label` in an output. Throws if there is none.
[[nodiscard]] double number_after(const std::string& output, const std::string& label);

}  // namespace lockstep::bench
