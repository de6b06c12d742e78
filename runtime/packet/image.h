// The address-free part of a packet: a task graph as flat sections.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/memory.h"
#include "runtime/packet/format.h"

namespace lockstep {

template <template <class> class Section>
struct Sections {
  std::uint32_t argument_count = 0;
  std::uint64_t heap_bytes = 0;
  // Kernels go by name: no function address or worker's id enters an image.
  Section<TextRecord> kernels;
  Section<BufferRecord> buffers;
  Section<LayoutRecord> layouts;
  Section<TaskRecord> tasks;
  Section<ArgRecord> args;
  Section<ScalarRecord> scalars;
  // Indices of producers, which always precede their consumer.
  Section<std::uint32_t> edges;
  Section<char> text;
  Section<CallRecord> calls;
  Section<ElementRecord> elements;
  // Only a packet's own image has these. They come last, so that an upload can leave them out.
  Section<std::byte> definitions;
};

// Calls visit(name, section of each image...) in wire order.
template <class Visit, class... Images>
void for_each_section(const Visit& visit, Images&... images) {
  visit("kernels", images.kernels...);
  visit("buffers", images.buffers...);
  visit("layouts", images.layouts...);
  visit("tasks", images.tasks...);
  visit("args", images.args...);
  visit("scalars", images.scalars...);
  visit("edges", images.edges...);
  visit("text", images.text...);
  visit("calls", images.calls...);
  visit("elements", images.elements...);
  visit("definitions", images.definitions...);
}

template <class T>
using BorrowedSection = std::span<const T>;
template <class T>
using OwnedSection = std::vector<T>;

// Borrows its sections. The members assume that it came from a builder or was validated.
struct Image : Sections<BorrowedSection> {
  [[nodiscard]] std::string_view text_of(TextRecord piece) const {
    return {text.data() + piece.offset, piece.length};
  }
  [[nodiscard]] std::span<const ArgRecord> args_of(const TaskRecord& task) const {
    return args.subspan(task.first_arg, task.arg_count);
  }
  [[nodiscard]] std::span<const ScalarRecord> scalars_of(const TaskRecord& task) const {
    return scalars.subspan(task.first_scalar, task.scalar_count);
  }
  [[nodiscard]] std::span<const std::uint32_t> producers_of(const TaskRecord& task) const {
    return edges.subspan(task.first_edge, task.edge_count);
  }

  // For messages: `"c"`, or `temporary 3` if it has no name.
  [[nodiscard]] std::string buffer_name(std::uint32_t buffer) const;
  // How many tasks the orchestration submitted before this record. Takes linear time.
  [[nodiscard]] std::uint32_t submission_number(std::uint32_t task) const;
};

struct OwnedImage : Sections<OwnedSection> {
  [[nodiscard]] static OwnedImage copy_of(const Image& image);

  // Valid until a section changes.
  [[nodiscard]] Image view() const;
  // Keeps the storage.
  void clear();
  TextRecord add_text(std::string_view piece);
};

// See Image::buffer_name().
[[nodiscard]] std::string describe_buffer(std::string_view name, std::uint32_t buffer,
                                          std::uint32_t arguments);

// Puts users' text in quotes, with control characters and invalid UTF-8 escaped.
[[nodiscard]] std::string in_quotes(std::string_view text);

}  // namespace lockstep
