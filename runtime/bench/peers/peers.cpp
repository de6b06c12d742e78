// CMake lists a call for each library that it has found.
#include "runtime/bench/blas.h"
#include "runtime/bench/contenders.h"

namespace lockstep::bench {

std::vector<Peer> peers() { return {LOCKSTEP_PEERS}; }

std::optional<Blas> blas() { return {LOCKSTEP_BLAS}; }

}  // namespace lockstep::bench
