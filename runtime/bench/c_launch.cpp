#include "runtime/bench/c_launch.h"

#include "runtime/bench/listed_program.h"
#include "runtime/bench/measure.h"
#include "runtime/bench/or_throw.h"
#include "runtime/c/lockstep.h"
#include "runtime/kernel/builtins.h"
#include "runtime/worker/worker.h"

namespace lockstep::bench {
namespace {

Packet adding_packet(const TaskList& list) {
  Worker worker;
  const KernelId add = or_throw(register_builtins(worker.kernels())).add;
  Words words(list.words());
  return or_throw(worker.build(arguments_for(list, words), orchestration_of(list, add)))
      .serialize();
}

class CLaunch : public Timed {
 public:
  CLaunch(const TaskList& list, std::uint32_t threads) : initial_(initial_words(list.words())) {
    const Packet packet = adding_packet(list);
    const std::span image = packet.bytes();
    lockstep_config config{.threads = threads};
    std::int32_t callable = -1;
    check(lockstep_device_open(nullptr, &device_));
    check(lockstep_context_create(device_, &context_));
    check(lockstep_plan(context_, image.data(), image.size(), &config.capacity));
    check(lockstep_init(context_, &config));
    check(lockstep_prepare_callable(context_, image.data(), image.size(), &callable));
    check(lockstep_malloc(device_, bytes(), &address_));
    check(lockstep_stream_create(device_, &stream_));
    reset_cells();

    const lockstep_tensor cells{address_, LOCKSTEP_U32, 1, {list.matrices[0].columns}};
    const lockstep_args args{.tensors = &cells, .tensor_count = 1};
    check(lockstep_capture_begin(device_, stream_));
    check(lockstep_launch(context_, callable, &args, stream_));
    check(lockstep_capture_end(device_, stream_, &graph_));
  }

  ~CLaunch() override {
    lockstep_context_destroy(context_);
    lockstep_device_close(device_);
  }

  // Sums that went on from run to run would soon all wrap to zero, and show no mistake.
  void prepare() override { reset_cells(); }

  void run() override {
    check(lockstep_graph_launch(device_, graph_, stream_));
    check(lockstep_stream_synchronize(device_, stream_));
  }

  [[nodiscard]] Words cells() const {
    Words words(initial_.size());
    check(lockstep_copy_from(device_, words.data(), address_, bytes()));
    return words;
  }

 private:
  void check(lockstep_status status) const {
    if (status != LOCKSTEP_OK) throw std::runtime_error(lockstep_last_error(device_));
  }
  [[nodiscard]] std::size_t bytes() const { return std::span(initial_).size_bytes(); }
  void reset_cells() const { check(lockstep_copy_to(device_, address_, initial_.data(), bytes())); }

  Words initial_;
  lockstep_device* device_ = nullptr;
  lockstep_context* context_ = nullptr;
  lockstep_stream stream_ = 0;
  lockstep_graph graph_ = 0;
  std::uint64_t address_ = 0;
};

}  // namespace

void add_c_launch(const std::string& name, const TaskList& cells, std::uint32_t threads) {
  add_benchmark(name, cells.size(), [name, &cells, threads](const TimeRuns& time_runs) {
    CLaunch launch(cells, threads);
    time_runs(launch);
    if (launch.cells() != sums_of(cells)) throw std::runtime_error(name + " gives the wrong sums");
  });
}

}  // namespace lockstep::bench
