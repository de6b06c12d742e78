// The lanes of a MIX task trade values through a pipe, in the way of pto-isa's CPU backend: its
// state comes from a hook, its halves are picked by another, and it blocks.
#include <dlfcn.h>

#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <string>

#include "../arguments.h"
#include "intrinsic.h"

namespace {

struct Pipe {
  std::mutex mutex;
  std::condition_variable changed;
  float down[2];
  float up[2];
  bool has_down[2];
  bool has_up[2];

  void push(float& slot, bool& is_full, float value) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return !is_full; });
    slot = value;
    is_full = true;
    changed.notify_all();
  }
  float pop(float& slot, bool& is_full) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return is_full; });
    is_full = false;
    changed.notify_all();
    return slot;
  }
};

template <class Function>
Function* hook(const std::string& name) {
  void* found = dlsym(RTLD_DEFAULT, name.c_str());
  if (found == nullptr) throw std::runtime_error(name + " is not exported");
  return reinterpret_cast<Function*>(found);
}

// Stands for on-core memory.
thread_local std::string tile;

}  // namespace

// to[16 * block] = the sum over three rounds of (block + round) * (2 + 3)
extern "C" __aicore__ void kernel_entry(__gm__ int64_t* args) {
  Pipe& pipe = *static_cast<Pipe*>(hook<void*(uint64_t, size_t)>("pto_sim_get_pipe_shared_state")(7, sizeof(Pipe)));
  const uint32_t half = hook<uint32_t()>("pto_sim_get_subblock_id")();
  const std::string mine = std::to_string(reinterpret_cast<uintptr_t>(args));
  tile = mine;
#ifdef __DAV_CUBE__
  float sum = 0;
  for (int round = 0; round < 3; ++round) {
    for (int lane : {0, 1}) pipe.push(pipe.down[lane], pipe.has_down[lane], get_block_idx(args) + round);
    for (int lane : {0, 1}) sum += pipe.pop(pipe.up[lane], pipe.has_up[lane]);
  }
  data_at<float>(args, 0)[16 * get_block_idx(args)] = sum + half;
#else
  for (int round = 0; round < 3; ++round) {
    const float value = pipe.pop(pipe.down[half], pipe.has_down[half]);
    pipe.push(pipe.up[half], pipe.has_up[half], value * (2 + get_sub_block_id(args)));
  }
#endif
  if (tile != mine) throw std::runtime_error("another kernel shared this thread");
}
