// What a kernel sees while it runs one block.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "runtime/base/error.h"
#include "runtime/base/memory.h"
#include "runtime/packet/format.h"

namespace lockstep {

// One lane of one task, as the image records it. Borrows everything.
struct KernelCall {
  std::span<const ArgRecord> args;
  std::span<const ScalarRecord> scalars;
  const LayoutRecord* layouts;
  std::uint32_t blocks;
  Lane lane;
  std::uint32_t lane_mask;

  [[nodiscard]] const LayoutRecord& view(std::size_t arg) const {
    return layouts[args[arg].layout()];
  }
};

// A tensor argument in device memory, valid until the kernel returns. Indices are not checked.
template <class T>
class View {
 public:
  View(T* first, const LayoutRecord& record) : first_(first), record_(&record) {}

  // The element that is `position`th in row-major order.
  T& operator[](std::size_t position) const {
    return first_[is_contiguous() ? position : layout().offset_of(position)];
  }
  // One index per dimension.
  template <std::integral... Indices>
  T& operator()(Indices... indices) const {
    std::size_t offset = 0;
    std::uint32_t dim = 0;
    ((offset += static_cast<std::size_t>(indices) * stride(dim++)), ...);
    return first_[offset];
  }

  // The first element. The others follow it only if is_contiguous().
  [[nodiscard]] T* data() const { return first_; }
  [[nodiscard]] std::size_t size() const { return record_->elements; }
  [[nodiscard]] std::uint32_t size(std::uint32_t dim) const { return layout().sizes[dim]; }
  [[nodiscard]] std::size_t stride(std::uint32_t dim) const { return layout().strides[dim]; }
  [[nodiscard]] bool is_contiguous() const { return record_->contiguous != 0; }
  [[nodiscard]] const Layout& layout() const { return record_->layout; }

 private:
  T* first_;
  const LayoutRecord* record_;
};

// Fails the run when it leaves a kernel. Any other exception does too, as kKernelFailed.
class KernelError : public std::runtime_error {
 public:
  KernelError(ErrorCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

// Counts cores across the device: cluster * 3 + lane.
enum class CoreId : std::uint32_t {};

// Tensors and scalars are numbered separately, in the order they were added. Asking for one that is
// missing, has another type, or was not added with that access throws KernelError, so a wrong tag
// fails on every run.
class KernelContext {
 public:
  KernelContext(const KernelCall& call, std::byte* const* buffers, std::uint32_t block, CoreId core)
      : call_(call), buffers_(buffers), block_(block), core_(core) {}

  template <class T>
  [[nodiscard]] View<const T> input(std::size_t arg) const {
    return typed<const T>(arg, Access::kRead);
  }
  template <class T>
  [[nodiscard]] View<T> output(std::size_t arg) const {
    return typed<T>(arg, Access::kWrite);
  }
  template <class T>
  [[nodiscard]] View<T> inout(std::size_t arg) const {
    return typed<T>(arg, Access::kReadWrite);
  }

  // The first element of a tensor of any dtype.
  [[nodiscard]] std::byte* address(std::size_t arg, Access access) const {
    if (arg >= call_.args.size() || !allows(call_.args[arg].access(), access)) [[unlikely]] {
      throw_bad_access(arg, access);
    }
    const ArgRecord& record = call_.args[arg];
    return buffers_[record.buffer] +
           std::size_t{record.offset} * element_bytes(call_.view(arg).layout.dtype);
  }

  // Converts by value. An integer type must hold the value exactly.
  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] T scalar(std::size_t index) const {
    if (index >= call_.scalars.size()) throw_bad_scalar(index);
    const Scalar value = call_.scalars[index].value();
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>) {
      return static_cast<T>(value.to_double());
    } else {
      const std::optional<T> whole = value.to_integer<T>();
      if (!whole) throw_bad_scalar(index);
      return *whole;
    }
  }

  [[nodiscard]] std::uint32_t block_index() const { return block_; }
  [[nodiscard]] std::uint32_t block_count() const { return call_.blocks; }
  // The lane that the task named this kernel for. A lone vector kernel may be on either core.
  [[nodiscard]] Lane lane() const { return call_.lane; }
  [[nodiscard]] CoreId core() const { return core_; }
  [[nodiscard]] const KernelCall& call() const { return call_; }

 private:
  template <class T>
  [[nodiscard]] View<T> typed(std::size_t arg, Access access) const {
    std::byte* first = address(arg, access);
    const LayoutRecord& record = call_.view(arg);
    if (record.layout.dtype != dtype_of<T>()) [[unlikely]]
      throw_bad_dtype(arg, dtype_of<T>());
    return {records_at<T>(first), record};
  }

  [[noreturn]] void throw_bad_access(std::size_t arg, Access wanted) const;
  [[noreturn]] void throw_bad_dtype(std::size_t arg, DType wanted) const;
  [[noreturn]] void throw_bad_scalar(std::size_t index) const;

  KernelCall call_;
  std::byte* const* buffers_;
  std::uint32_t block_;
  CoreId core_;
};

}  // namespace lockstep
