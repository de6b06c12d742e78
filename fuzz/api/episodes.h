#pragma once

// The parts of a session. Each throws Violation if its claim fails, and otherwise leaves the worker
// idle and fit for any other.

#include "fuzz/api/session.h"

namespace lockstep::fuzz::api {

// An orchestration with one mistake, or one that stops just short of it, has the stated outcome and
// the same message in both runtimes.
void misuse_a_submitter(Session& session);
// Bad tensors, options, kernels and signatures are refused before anything runs.
void misuse_arguments(Session& session);
// KernelContext gives a kernel what it asks for, or fails the run in that task's name.
void run_a_user_kernel(Session& session);
// Barriers and counters hold a task up exactly until they are met, and a stall names who is stuck.
void wait_for_peers(Session& session);
// Runs that are made in any way, overlapping or not, give what blocking ones would in that order.
void use_a_worker(Session& session);
// Device memory acts as arrays of bytes that know whether they have been written.
void use_device_memory(Session& session);
// What a worker keeps from earlier runs never decides whether a run fits a small device.
void fill_a_small_device(Session& session);
// A long stream gives the sequential result in the least rings that fit, and deadlocks in less.
void stream_at_length(Session& session);
// Orchestrations launch through a context, from C++ and from C, as its states allow.
void launch_in_kernel_mode(Session& session);
// A trace has each block, milestone and scope of its run, as far as its level asks.
void trace_a_run(Session& session);
// While a kernel holds a submitted run, the next is prepared, and other threads are refused.
void hold_a_run_in_flight(Session& session);
// A task waits for those that it conflicts with, however long ago they were submitted.
void hold_tasks_back(Session& session);
// Every host thread takes part when it is needed, and each holds kernels to their timeout.
void use_host_threads(Session& session);
// Scalars are converted and compared as exact arithmetic says.
void convert_numbers(Session& session);

// Poison, counters, signatures, partly written temporaries and shared heaps.
void use_instruments(Session& session);

}  // namespace lockstep::fuzz::api
