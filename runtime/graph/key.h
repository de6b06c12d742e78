// What tells one graph from another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace lockstep {

// A graph's name. One name with two bodies in one run is an error.
struct GraphKey {
  std::string_view name;
};

// NOLINTNEXTLINE(readability-identifier-naming): the spelling that users know.
constexpr GraphKey GRAPH_KEY(std::string_view name) { return {name}; }

// With the run's callable and the call's boundary, this selects a Definition. Whatever else the
// body's tasks depend on must be in it.
struct GraphIdentity {
  // May be empty.
  GraphKey key;
  // Differs between any two bodies: a function's address, or a hash of a body given as data.
  std::uint64_t body;
  // The construction parameters.
  std::span<const std::byte> parameters;
};

namespace detail {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

struct AnyNumber {
  template <Number T>
  operator T() const;  // NOLINT(google-explicit-constructor): it stands for a member's value.
};
struct Anything {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor): likewise.
};

// Initialises members with numbers for as long as that works, and then no member may be left.
template <class T, class... Numbers>
consteval bool has_only_numbers() {
  if constexpr (requires { T{Numbers()..., AnyNumber()}; })
    return has_only_numbers<T, Numbers..., AnyNumber>();
  else
    return !requires { T{Numbers()..., Anything()}; };
}

}  // namespace detail

// A value that may shape a graph: a number, an enum such as KernelId, or a plain struct of integers
// and enums with no padding. What a pointer or reference leads to would not be in the key.
template <class T>
concept ConstructionParameter =
    std::is_same_v<T, float> || std::is_same_v<T, double> ||
    (std::has_unique_object_representations_v<T> &&
     (detail::Number<T> || (std::is_aggregate_v<T> && std::is_default_constructible_v<T> &&
                            detail::has_only_numbers<T>())));

template <ConstructionParameter... Parameters>
auto parameter_bytes(const Parameters&... parameters) {
  std::array<std::byte, (sizeof(Parameters) + ... + 0)> bytes{};
  [[maybe_unused]] std::byte* cursor = bytes.data();
  ((std::memcpy(cursor, &parameters, sizeof(parameters)), cursor += sizeof(parameters)), ...);
  return bytes;
}

}  // namespace lockstep
