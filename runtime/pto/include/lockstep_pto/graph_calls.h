// Graph calls. The body runs on every call, and a Definition is reused only where the body submits
// the very same nodes again, so nothing that it computes can go stale.
#pragma once

#include "task_args.h"

struct GraphSubmitResult {
  // Always false: the caller never has to run the body itself.
  bool execute_block;
  bool recording;
  PTO2TaskId task_id;
};

namespace lockstep_pto {

constexpr uint64_t mix_key(uint64_t key, uint64_t value) {
  key = (key ^ value) * 0x9E37'79B9'7F4A'7C15;
  return key ^ key >> 29;
}

template <class Body, class... Config>
GraphSubmitResult call_graph(uint64_t key, const Body& body, Located<GraphTaskArgs> args,
                             Config... config) {
  static_assert(((std::is_arithmetic_v<Config> || std::is_enum_v<Config>) && ...),
                "a graph's configuration values are numbers");
  ((key = mix_key(mix_key(key, sizeof(config)), to_u64(config))), ...);
  const TaskArguments boundary = args.value.for_runtime();
  table().begin_graph(table().run, key, &boundary, args.site);
  // Otherwise a graph that calls itself would go on doing so.
  if (table().is_fatal(table().run)) return {false, false, PTO2TaskId::invalid()};
  try {
    body(args.value, config...);
  } catch (...) {
    table().end_graph(table().run, false);
    throw;
  }
  return {false, false, table().end_graph(table().run, true)};
}

}  // namespace lockstep_pto

constexpr uint64_t GRAPH_KEY(const char* name) {
  uint64_t key = 1;
  for (; *name != '\0'; ++name) key = lockstep_pto::mix_key(key, static_cast<uint8_t>(*name));
  return key;
}

template <class Body, class... Config>
GraphSubmitResult rt_submit_graph(uint64_t id, Body body, lockstep_pto::Located<GraphTaskArgs> args,
                                  Config... config) {
  return lockstep_pto::call_graph(id, body, args, config...);
}

template <class Body, class... Config>
auto rt_submit_graph(Body body, lockstep_pto::Located<GraphTaskArgs> args, Config... config)
    -> decltype(body(args.value, config...), GraphSubmitResult()) {
  return lockstep_pto::call_graph(reinterpret_cast<uintptr_t>(+body), body, args, config...);
}
