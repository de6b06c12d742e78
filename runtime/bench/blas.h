#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep::bench {

// A tuned library's product of dense, row-major, square matrices.
struct Blas {
  std::string version;
  void (*multiply)(const float* left, const float* right, float* product, int size, int threads);
};

Blas openblas();

// Empty if the build found none.
[[nodiscard]] std::optional<Blas> blas();

}  // namespace lockstep::bench
