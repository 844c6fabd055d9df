// Orthonormalize and RightSvd, by the QR factorisation for tall matrices of Demmel, Grigori, Hoemmen and
// Langou: slabs of rows are factorised side by side, and then so is the stack of their triangles.

#include <cblas.h>
#include <lapack.h>

#include <algorithm>

#include "kernels/cpu/blas.hpp"

namespace rpca::cpu {
namespace {

class SlabQr {
 public:
  /// Leaves the Householder vectors of each slab in `tall`.
  SlabQr(Device& device, MatrixView<float> tall)
      : device_(device),
        tall_(tall),
        n_(checked_int(tall.cols())),
        slabs_(greater<Index>(tall.rows() / greater<Index>(8 * tall.cols(), 900), 1)),
        scales_(slabs_ * n_),
        triangles_(device.matrix<float>(slabs_ * n_, n_, kScratch)) {
    require(tall.rows() >= n_ && n_ > 0, "a tall matrix");
    device.clear(*triangles_);
    run_blas_tasks(device, slabs_, [this](Index index) { factorise(index); });
  }

  /// The R of each slab, one below the other.
  MatrixView<float> triangles() const { return *triangles_; }

  /// Replaces each slab by its Q. Where there are several, that is multiplied by what stands in the place of
  /// its triangle.
  void expand() const {
    run_blas_tasks(device_, slabs_, [this](Index index) { expand(index); });
  }

 private:
  MatrixView<float> slab(Index index) const {
    const Piece rows(tall_.rows(), slabs_, index);
    return tall_.row_range(rows.first, rows.length);
  }
  float* triangle(Index index, Index col) const {
    return Backend::address(triangles_->col(col)) + index * n_;
  }

  void factorise(Index index) {
    const MatrixView<float> rows = slab(index);
    const int m = checked_int(rows.rows());
    const int stride = stride_of(rows);
    call_lapack<float>("sgeqrf", [&](float* work, const int* size, int* info) {
      LAPACK_sgeqrf(&m, &n_, Backend::address(rows), &stride, &scales_[index * n_], work, size, info);
    });
    for (Index col = 0; col < n_; ++col)
      std::copy_n(Backend::address(rows.col(col)), col + 1, triangle(index, col));
  }

  void expand(Index index) const {
    const MatrixView<float> rows = slab(index);
    const int m = checked_int(rows.rows());
    const int stride = stride_of(rows);
    call_lapack<float>("sorgqr", [&](float* work, const int* size, int* info) {
      LAPACK_sorgqr(&m, &n_, &n_, Backend::address(rows), &stride, &scales_[index * n_], work, size, info);
    });
    if (slabs_ == 1) return;
    std::vector<float> q(Index{m} * n_);
    for (Index col = 0; col < n_; ++col) std::copy_n(Backend::address(rows.col(col)), m, &q[col * m]);
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n_, n_, 1, q.data(), m, triangle(index, 0),
                stride_of(*triangles_), 0, Backend::address(rows), stride);
  }

  Device& device_;
  MatrixView<float> tall_;
  int n_;
  Index slabs_;
  std::vector<float> scales_;
  Matrix<float> triangles_;
};

void orthonormalize(Device& device, const Orthonormalize& operation) {
  const SlabQr qr(device, operation.matrix);
  if (qr.triangles().rows() > qr.triangles().cols()) orthonormalize(device, {qr.triangles()});
  qr.expand();
}

void right_svd(Device& device, const RightSvd& operation) {
  if (operation.matrix.rows() != operation.matrix.cols()) {
    const SlabQr qr(device, operation.matrix);
    right_svd(device, {qr.triangles(), operation.values, operation.right_transposed});
    return;
  }
  const int n = checked_int(operation.matrix.cols());
  const int stride = stride_of(operation.matrix);
  const int right_stride = stride_of(operation.right_transposed);
  const int no_left = 1;
  call_lapack<float>("sgesvd", [&](float* work, const int* size, int* info) {
    LAPACK_sgesvd("N", "S", &n, &n, Backend::address(operation.matrix), &stride,
                  Backend::address(operation.values), nullptr, &no_left,
                  Backend::address(operation.right_transposed), &right_stride, work, size, info);
  });
}

}  // namespace

void add_tall_factorisations(KernelTable& table) {
  table.add<Orthonormalize, orthonormalize>();
  table.add<RightSvd, right_svd>();
}

}  // namespace rpca::cpu
