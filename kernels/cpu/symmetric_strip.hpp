#pragma once

#include "kernels/core/types.hpp"

namespace rpca::cpu {

/// Adds to `y` what the first `cols` columns of a symmetric matrix's lower triangle, and their mirror image,
/// give to its product with `x`. OpenBLAS's dsymv cannot be asked for a part of its work.
void add_symmetric_strip(const double* lower, Index stride, Index size, Index cols, const double* x,
                         double* y);

}  // namespace rpca::cpu
