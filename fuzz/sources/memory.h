// The model's memory: plain bytes, each of which knows whether unwritten memory decided it.
#pragma once

#include <span>

#include "fuzz/sources/script.h"
#include "props/reference/selection.h"

namespace lockstep::fuzz::sources {

// Whether a value depends on unwritten memory. One that may is not compared, and one that surely
// does must be refused if it is a result.
enum class Taint : std::uint8_t { kClean, kPerhaps, kSurely };

struct Cell {
  // Meaningless unless it is clean.
  std::uint8_t value = 0;
  Taint taint = Taint::kClean;
  // If it is an unwritten byte or a copy of one, that byte: the number of its element among all
  // elements of the run, from 1; which byte of it; and how many it has.
  std::uint32_t origin = 0;
  std::uint8_t part = 0;
  std::uint8_t parts = 0;
};

// Of a hash of these bytes. A few bytes of another hash may come out alike by chance, and part of
// an unwritten element may be the same under every poison.
[[nodiscard]] Taint taint_of(std::span<const Cell> cells);

// Whether the tags of earlier tasks claim an element. A hand-made descriptor may claim its gaps,
// and a graph call claims its whole boundary, which grows to fit the body.
enum class Claim : std::uint8_t { kNo, kPerhaps, kYes };

struct ModelBuffer {
  // How the runtime's messages start to spell it.
  std::string name;
  Direction direction;
  DType dtype;
  Sizes shape;
  std::vector<Cell> cells;
  // The origin of its first element.
  std::uint32_t first_origin = 0;
  // By element.
  std::vector<Claim> written;
  std::vector<Claim> used;
  // By the nodes of the call in hand.
  bool is_written_by_nodes = false;
  bool is_used_by_nodes = false;
  bool is_set = false;
  bool has_undeclared_write = false;

  // Whether nothing has written any byte of the element.
  [[nodiscard]] bool is_unwritten(std::uint32_t element) const;
};

// A view as a list of places, with no strides.
struct Footprint {
  std::uint32_t width;
  // Each element's first byte is at `base_byte + element * width`.
  std::uint32_t base_byte;
  props::Selection selection;

  [[nodiscard]] std::size_t size() const { return selection.elements.size(); }
  [[nodiscard]] std::uint32_t byte_of(std::size_t position) const {
    return base_byte + selection.elements[position] * width;
  }
};

[[nodiscard]] Footprint footprint_of(const ScriptView& view, const ModelBuffer& buffer);
[[nodiscard]] Footprint footprint_of(const ScriptElement& element, const ModelBuffer& buffer);

}  // namespace lockstep::fuzz::sources
