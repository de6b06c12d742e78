#include "runtime/bench/contenders.h"

namespace lockstep::bench {

// CMake lists a call for each library that it has found.
std::vector<Peer> peers() { return {LOCKSTEP_PEERS}; }

}  // namespace lockstep::bench
