#include <cblas.h>

#include "runtime/bench/blas.h"

namespace lockstep::bench {

Blas openblas() {
  return {openblas_get_config(),
          [](const float* left, const float* right, float* product, int size, int threads) {
            openblas_set_num_threads(threads);
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, size, size, size, 1, left, size,
                        right, size, 0, product, size);
          }};
}

}  // namespace lockstep::bench
