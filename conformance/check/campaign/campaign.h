// Tries the checker on generated programs, against oracles that share no code with it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "conformance/check/check.h"
#include "props/generate/choices.h"
#include "props/program/program.h"

namespace lockstep::conformance {

enum class Trial : std::uint8_t {
  kCorrect,
  // The same under Declarations::kLoose.
  kCorrectLoose,
  // One of the generator's own mistakes, judged by the interpreter.
  kRefused,
  // These three are judged by the reference conflict model.
  kDroppedAfter,
  kAddedNoDep,
  kManualScope,
  // One task's kernel breaks its declaration.
  kLyingKernel,
};
inline constexpr std::array kTrials{Trial::kCorrect,      Trial::kCorrectLoose, Trial::kRefused,
                                    Trial::kDroppedAfter, Trial::kAddedNoDep,   Trial::kManualScope,
                                    Trial::kLyingKernel};

[[nodiscard]] std::string_view name_of(Trial trial);
constexpr bool is_planted(Trial trial) { return trial >= Trial::kRefused; }

// Use it from one thread.
class Campaign {
 public:
  struct Outcome {
    // A planted change may leave a program correct, which must then give no finding.
    bool must_find = false;
    // Empty if the checker was right.
    std::string complaint;
    // Of its races, whether the first has a seed.
    bool has_seed = false;
  };

  Campaign();

  // The seed picks the program, the change, the chip and the runtime.
  [[nodiscard]] Outcome attempt(Trial trial, std::uint64_t seed);

 private:
  std::vector<Worker> workers_;
};

}  // namespace lockstep::conformance
