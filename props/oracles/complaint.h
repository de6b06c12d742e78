#pragma once

#include <optional>
#include <string>

namespace lockstep::props {

// What an oracle found wrong. Empty if it found nothing.
using Complaint = std::optional<std::string>;

}  // namespace lockstep::props
