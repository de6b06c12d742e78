#include "runtime/schedule/run_state.h"

#include <memory>

namespace lockstep {

std::uint64_t state_bytes_for(const Census& census) {
  return sizeof(SharedHeader) + Frame::bytes_for(census);
}

void RunState::reset(std::byte* region) {
  header = std::construct_at(records_at<SharedHeader>(region));
  root = nullptr;
  stream = nullptr;
  failure.reset();
  copy_engine.begin();
  for (ReadyQueue& queue : ready) queue.clear();
}

void RunState::restore(std::byte* region, std::byte* heap, const Linkage& linked) {
  reset(region);
  std::byte* cursor = region + sizeof(SharedHeader);
  root = &Frame::carve(cursor, linked, heap, 0, nullptr);
  root->place_temporaries();
  root->begin_temporaries();
}

void RunState::restore_for_streaming(std::byte* region) {
  reset(region);
  stream = std::construct_at(records_at<StreamHeader>(region + sizeof(SharedHeader)));
}

}  // namespace lockstep
