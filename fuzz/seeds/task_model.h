#pragma once

#include <map>
#include <string>

#include "runtime/packet/packet.h"

namespace lockstep::fuzz {

// Small valid packets, by name, for what goes beyond plain kernel tasks: graph calls, predicates,
// host elements, barriers and deferred completion. Each runs to its end on any data.
[[nodiscard]] std::map<std::string, Packet> task_model_packets();

}  // namespace lockstep::fuzz
