#pragma once

#include <filesystem>
#include <vector>

#include "fuzz/support/target.h"
#include "runtime/base/error.h"
#include "runtime/base/random.h"

namespace lockstep::fuzz {

// Random bytes are good choices, but packets and text must start from a seed.
enum class InputForm : std::uint8_t { kChoices, kPacket, kText };

// A target's seed files, and then inputs without end that follow from those and a number.
class RandomInputs {
 public:
  // Fails with kIoError unless the folder has files.
  [[nodiscard]] static Result<RandomInputs> open(const std::filesystem::path& folder,
                                                 InputForm form, std::uint64_t seed);

  // Valid until the next call.
  [[nodiscard]] Input next();

 private:
  RandomInputs(InputForm form, std::uint64_t seed) : form_(form), random_(seed) {}

  InputForm form_;
  Random random_;
  std::vector<std::vector<std::uint8_t>> seeds_;
  std::size_t seeds_given_ = 0;
  std::vector<std::uint8_t> input_;
};

}  // namespace lockstep::fuzz
