#include "fuzz/support/snapshot.h"

#include <gtest/gtest.h>

namespace lockstep::fuzz {
namespace {

TEST(Snapshot, SeesAChangeToAnyByteOfItsPiecesAndNoOther) {
  props::Bytes memory(8);
  Snapshot snapshot;
  snapshot.add(std::span(memory).subspan(3, 2));
  snapshot.clear();
  for (std::size_t at = 0; at < memory.size(); ++at) memory[at] = static_cast<std::byte>(at);
  snapshot.add(std::span(memory).last(3));
  snapshot.add({});
  snapshot.add(std::span(memory).first(3));
  for (std::size_t at = 0; at < memory.size(); ++at) {
    memory[at] = ~memory[at];
    EXPECT_EQ(snapshot.is_unchanged(), at == 3 || at == 4) << at;
    memory[at] = ~memory[at];
  }
}

}  // namespace
}  // namespace lockstep::fuzz
