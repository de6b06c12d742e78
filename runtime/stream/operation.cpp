#include "runtime/stream/operation.h"

namespace lockstep {

bool Operation::step(std::optional<Error>& error) const {
  if (records != nullptr) {
    records->error = errors == ErrorsOf::kStay ? error : std::exchange(error, std::nullopt);
    records->reached = true;
  } else if (awaits != nullptr) {
    if (!awaits->reached) return false;
    if (!error) error = awaits->error;
  } else {
    std::optional<Status> result = work();
    if (!result) return false;
    if (!*result && !error) error = std::move(*result).error();
  }
  return true;
}

}  // namespace lockstep
