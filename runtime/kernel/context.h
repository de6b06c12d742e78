// What a kernel sees while it runs one block.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <concepts>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "runtime/base/error.h"
#include "runtime/base/memory.h"
#include "runtime/packet/image.h"

namespace lockstep {

// One lane of one task, as the image records it. Borrows everything.
struct KernelCall {
  std::span<const ArgRecord> args;
  std::span<const ScalarRecord> scalars;
  const LayoutRecord* layouts;
  std::uint32_t blocks;
  Lane lane;
  std::uint32_t lane_mask;
  bool sync_start;

  // Without the predicate's operands.
  [[nodiscard]] static KernelCall of(const Image& image, const TaskRecord& task, Lane lane) {
    return of(image.args.data(), image.scalars.data(), image.layouts.data(), task, lane);
  }
  [[nodiscard]] static KernelCall of(const ArgRecord* args, const ScalarRecord* scalars,
                                     const LayoutRecord* layouts, const TaskRecord& task,
                                     Lane lane) {
    const std::uint32_t extra = task.predicate_operands();
    return {{args + task.first_arg, task.arg_count - extra},
            {scalars + task.first_scalar, task.scalar_count - extra},
            layouts,
            task.blocks,
            lane,
            task.lane_mask(),
            task.sync_start != 0};
  }

  // Whether a scalar is only known once the node's graph is called.
  [[nodiscard]] bool has_boundary_scalars() const {
    return std::ranges::any_of(scalars, &ScalarRecord::from_boundary);
  }
  // The same call with those scalars filled in, kept in `storage`.
  [[nodiscard]] KernelCall resolve(const ScalarRecord* boundary,
                                   std::array<ScalarRecord, kMaxTaskScalars>& storage) const {
    KernelCall resolved = *this;
    std::ranges::transform(scalars, storage.begin(),
                           [&](const auto& scalar) { return scalar.resolve(boundary); });
    resolved.scalars = std::span(storage).first(scalars.size());
    return resolved;
  }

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

// A tensor that the kernel only writes. Its elements hold garbage, so reading one does not compile:
// a kernel that updates a tensor takes it as inout, which the runtime then checks is initialised.
template <class T>
class Output : private View<T> {
 public:
  class Element {
   public:
    explicit Element(T& element) : element_(element) {}
    void operator=(T value) const { element_ = value; }

   private:
    T& element_;
  };

  explicit Output(View<T> view) : View<T>(view) {}

  Element operator[](std::size_t position) const { return Element(readable()[position]); }
  template <std::integral... Indices>
  Element operator()(Indices... indices) const {
    return Element(readable()(indices...));
  }
  // For a kernel that needs a pointer, or reads back what it has itself written.
  [[nodiscard]] const View<T>& readable() const& { return *this; }
  [[nodiscard]] View<T> readable() && { return *this; }

  using View<T>::is_contiguous;
  using View<T>::layout;
  using View<T>::size;
  using View<T>::stride;
};

// A tensor that other tasks may be adding to at the same time.
template <class T>
class Reduction {
 public:
  explicit Reduction(View<T> view) : view_(view) {}

  // Atomic. Integers wrap, and the 16-bit floats round after each addition.
  void add(std::size_t position, T value) const {
    const std::atomic_ref<T> element(view_[position]);
    if constexpr (std::is_integral_v<T>) {
      element.fetch_add(value, std::memory_order_acq_rel);
    } else {
      T old = element.load(std::memory_order_relaxed);
      while (!element.compare_exchange_weak(old, sum(old, value), std::memory_order_acq_rel)) {
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return view_.size(); }
  [[nodiscard]] std::uint32_t size(std::uint32_t dim) const { return view_.size(dim); }

 private:
  static T sum(T left, T right) {
    if constexpr (std::is_floating_point_v<T>)
      return left + right;
    else
      return T::from(left.to_float() + right.to_float());
  }

  View<T> view_;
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

inline constexpr std::uint32_t kMaxConditionsPerBlock = 64;

// Which kernels a barrier waits for.
enum class Barrier : std::uint32_t { kNone, kTask, kCluster };

// Some elements of one view, for the copy engine to move to the same positions of another.
struct ElementCopy {
  std::byte* to;
  const Layout* to_layout;
  const std::byte* from;
  const Layout* from_layout;
  std::uint64_t begin;
  std::uint64_t end;
};

// What a core does for the kernel that it runs. Each may throw.
class CoreServices {
 public:
  virtual void wait_at(Barrier barrier) = 0;
  virtual void defer_until_counter(std::uint32_t* counter, std::uint32_t expected) = 0;
  virtual void defer_until_copied(const ElementCopy& copy) = 0;

 protected:
  ~CoreServices() = default;
};

// Tensors and scalars are numbered separately, in the order they were added. Asking for one that is
// missing, has another type, or was not added with that access throws KernelError, so a wrong tag
// fails on every run.
class KernelContext {
 public:
  KernelContext(const KernelCall& call, std::byte* const* buffers, std::uint32_t block, CoreId core,
                CoreServices& services)
      : call_(call), buffers_(buffers), block_(block), core_(core), services_(services) {}

  template <class T>
  [[nodiscard]] View<const T> input(std::size_t arg) const {
    return typed<const T>(arg, Access::kRead);
  }
  template <class T>
  [[nodiscard]] Output<T> output(std::size_t arg) const {
    return Output(typed<T>(arg, Access::kWrite));
  }
  template <class T>
  [[nodiscard]] View<T> inout(std::size_t arg) const {
    return typed<T>(arg, Access::kReadWrite);
  }

  template <class T>
  [[nodiscard]] Reduction<T> reduction(std::size_t arg) const {
    return Reduction(typed<T>(arg, Access::kReduce));
  }

  // The first element of a tensor of any dtype.
  [[nodiscard]] std::byte* address(std::size_t arg, Access access) const {
    const ArgRecord& record = record_of(arg, access);
    return buffers_[record.buffer] +
           std::size_t{record.offset} * element_bytes(call_.view(arg).layout.dtype);
  }

  // Converts by value. An integer type must hold the value exactly.
  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] T scalar(std::size_t index) const {
    if (index >= call_.scalars.size()) throw_bad_scalar(index);
    const std::optional<T> value = call_.scalars[index].value().to<T>();
    if (!value) throw_bad_scalar(index);
    return *value;
  }

  // Waits until every block has come here on every lane. A task of several blocks needs sync_start,
  // and the kernel must be registered as one that waits for peers. The kernel may go on on another
  // host thread. If the run fails meanwhile, it is unwound by an exception that it must let pass.
  void barrier() const;
  // The same among the lanes of this block of a MIX task; it needs no sync_start.
  void cluster_barrier() const;

  // Deferred completion: the kernel returns and frees its core, but the task completes only when
  // all its conditions hold. A block may set up to kMaxConditionsPerBlock.
  //
  // Until that element of a u32 or i32 tensor, taken as unsigned, is at least `expected`. Other
  // tasks raise it through a Reduction, so it is usually an input marked no_dep.
  void complete_when_at_least(std::size_t arg, std::size_t position, std::uint32_t expected) const;
  // Until the copy engine has copied one tensor to another of the same shape and dtype: all of it,
  // or the row-major positions [begin, end).
  void copy_async(std::size_t to, std::size_t from) const;
  void copy_async(std::size_t to, std::size_t from, std::uint64_t begin, std::uint64_t end) const;

  [[nodiscard]] std::uint32_t block_index() const { return block_; }
  [[nodiscard]] std::uint32_t block_count() const { return call_.blocks; }
  // The lane that the task named this kernel for. A lone vector kernel may be on either core.
  [[nodiscard]] Lane lane() const { return call_.lane; }
  [[nodiscard]] CoreId core() const { return core_; }
  [[nodiscard]] const KernelCall& call() const { return call_; }
  // For a kernel wrapper that runs the kernel in a context of its own.
  [[nodiscard]] std::byte* const* buffers() const { return buffers_; }
  [[nodiscard]] CoreServices& services() const { return services_; }

 private:
  [[nodiscard]] const ArgRecord& record_of(std::size_t arg, Access access) const {
    if (arg >= call_.args.size() || !allows(call_.args[arg].access(), access)) [[unlikely]] {
      throw_bad_access(arg, access);
    }
    return call_.args[arg];
  }
  template <class T>
  [[nodiscard]] View<T> typed(std::size_t arg, Access access) const {
    const ArgRecord& record = record_of(arg, access);
    const LayoutRecord& view = call_.view(arg);
    if (view.layout.dtype != dtype_of<T>()) [[unlikely]]
      throw_bad_dtype(arg, dtype_of<T>());
    return {records_at<T>(buffers_[record.buffer]) + record.offset, view};
  }

  [[noreturn]] void throw_bad_access(std::size_t arg, Access wanted) const;
  [[noreturn]] void throw_bad_dtype(std::size_t arg, DType wanted) const;
  [[noreturn]] void throw_bad_scalar(std::size_t index) const;

  const KernelCall& call_;
  std::byte* const* buffers_;
  std::uint32_t block_;
  CoreId core_;
  CoreServices& services_;
};

}  // namespace lockstep
