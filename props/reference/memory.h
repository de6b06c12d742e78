// What the interpreter knows of each tensor's elements.
#pragma once

#include <cstdint>
#include <vector>

#include "props/reference/frame.h"

namespace lockstep::props {

// What has happened to one element so far.
struct History {
  bool initialised : 1 = false;
  // Some task has declared this, whether or not it really happens.
  bool task_accesses : 1 = false;
  bool task_writes : 1 = false;
};

// The reductions into one element since anything else touched it.
struct OpenSum {
  std::uint32_t terms = 0;
  std::uint32_t last_task = 0;
  bool unordered = false;
  // Of the first value and the terms: their absolute values added up, the greatest power of two
  // that divides them all, and their own tolerances added up.
  double magnitude = 0;
  double grain = 0;
  double inherited = 0;
};

struct Buffer {
  const Tensor* tensor = nullptr;
  bool live = false;
  Bytes bytes;
  std::vector<History> history;
  // One for each element, or none until one is needed.
  std::vector<double> tolerances;
  std::vector<OpenSum> sums;

  [[nodiscard]] const std::byte* at(Element element) const {
    return &bytes[std::size_t{element} * element_bytes(tensor->dtype)];
  }
  [[nodiscard]] Scalar value(Element element) const {
    return decode_element(at(element), tensor->dtype);
  }
};

struct Memory {
  std::vector<Buffer> buffers;

  Buffer& operator[](BufferIndex index) { return buffers[std::to_underlying(index)]; }
};

}  // namespace lockstep::props
