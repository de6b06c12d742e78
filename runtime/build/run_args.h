#pragma once

#include <cstddef>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/packet/format.h"

namespace lockstep {

// A dense tensor in memory from Worker::malloc(). Runs use it in place, and it outlives them.
struct DeviceTensor {
  DeviceAddress address;
  DType dtype;
  Shape shape;
};

// One tensor argument of a run. It borrows its contents until the run returns.
struct RunTensor {
  std::string name;
  Direction direction = Direction::kIn;
  DType dtype = DType::kF32;
  Shape shape;
  // Dense and row-major. Read if the direction is staged.
  std::span<const std::byte> source;
  // Written after a successful run, if the direction is returned.
  std::span<std::byte> destination;
  // Takes the place of both spans. A source given as well serves the orchestration's element reads.
  std::optional<DeviceAddress> resident;

  // Whether it has the direction, dtype and size of a packet's argument.
  [[nodiscard]] Status check_against(const BufferRecord& buffer) const;
};

template <class Range>
concept Elements = std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range>;

// A Shape, or its sizes in braces, or nothing.
struct HostShape : std::optional<Shape> {
  HostShape() = default;
  template <class... Sizes>
    requires std::constructible_from<Shape, Sizes...>
  HostShape(Sizes... sizes)  // NOLINT(google-explicit-constructor): written as {2, 3}.
      : std::optional<Shape>(std::in_place, sizes...) {}
};

// The tensors and scalars of a run, each numbered in the order added. A host tensor is any
// contiguous range of elements, of rank 1 unless a shape is given.
//
//   RunArgs().in("a", a, {64, 64}).out("sums", sums).scalar(3)
class RunArgs {
 public:
  template <Elements Range>
  RunArgs& in(std::string name, Range&& data, const HostShape& shape = {}) {
    return add_host(std::move(name), Direction::kIn, std::span(data), {}, shape);
  }
  template <Elements Range>
  RunArgs& out(std::string name, Range&& data, const HostShape& shape = {}) {
    const std::span elements(data);
    return add_host(std::move(name), Direction::kOut, elements, std::as_writable_bytes(elements),
                    shape);
  }
  template <Elements Range>
  RunArgs& inout(std::string name, Range&& data, const HostShape& shape = {}) {
    const std::span elements(data);
    return add_host(std::move(name), Direction::kInOut, elements, std::as_writable_bytes(elements),
                    shape);
  }

  RunArgs& in(std::string name, const DeviceTensor& tensor) {
    return add_resident(std::move(name), Direction::kIn, tensor);
  }
  RunArgs& out(std::string name, const DeviceTensor& tensor) {
    return add_resident(std::move(name), Direction::kOut, tensor);
  }
  RunArgs& inout(std::string name, const DeviceTensor& tensor) {
    return add_resident(std::move(name), Direction::kInOut, tensor);
  }

  // For a dtype or direction that is known only at run time.
  RunArgs& add(RunTensor tensor) {
    tensors_.push_back(std::move(tensor));
    return *this;
  }
  RunArgs& scalar(Scalar value) {
    scalars_.push_back(value);
    return *this;
  }

  // For the checker, which follows what tasks really write: nothing is refused as unwritten.
  RunArgs& assume_written() {
    assumes_written_ = true;
    return *this;
  }

  [[nodiscard]] bool assumes_written() const { return assumes_written_; }
  [[nodiscard]] std::span<const RunTensor> tensors() const { return tensors_; }
  [[nodiscard]] std::span<const Scalar> scalars() const { return scalars_; }

 private:
  template <class T, std::size_t kExtent>
  RunArgs& add_host(std::string name, Direction direction, std::span<T, kExtent> elements,
                    std::span<std::byte> destination, const std::optional<Shape>& shape) {
    return add({std::move(name), direction, dtype_of<T>(), shape.value_or(Shape(elements.size())),
                std::as_bytes(elements), destination, std::nullopt});
  }
  RunArgs& add_resident(std::string name, Direction direction, const DeviceTensor& tensor) {
    return add({std::move(name), direction, tensor.dtype, tensor.shape, {}, {}, tensor.address});
  }

  std::vector<RunTensor> tensors_;
  std::vector<Scalar> scalars_;
  bool assumes_written_ = false;
};

}  // namespace lockstep
