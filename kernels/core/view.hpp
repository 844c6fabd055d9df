#pragma once

// Views of device memory. They are opaque on every back end: only a kernel's Thread can index one, so code
// that would read GPU memory from the host fails to compile on a machine with no GPU too.

#include <type_traits>

#include "kernels/core/types.hpp"

namespace rpca {

class Thread;
class Device;
struct Backend;

template <class From, class To>
using IfAddsConst = std::enable_if_t<std::is_same_v<const From, To> && !std::is_const_v<From>>;

/// A contiguous run of elements.
template <class T>
class Span {
 public:
  Span() = default;
  RPCA_PORTABLE Span(T* data, Index size) : data_(data), size_(size) {}
  template <class U, class = IfAddsConst<U, T>>
  RPCA_PORTABLE Span(Span<U> other) : Span(other.data_, other.size_) {}

  RPCA_PORTABLE Index size() const { return size_; }
  RPCA_PORTABLE bool empty() const { return size_ == 0; }

  Span part(Index first, Index count) const {
    require(first >= 0 && count >= 0 && first + count <= size_, "a part inside its span");
    return {data_ + first, count};
  }

 private:
  template <class>
  friend class Span;
  template <class>
  friend class MatrixView;
  friend class Thread;
  friend struct Backend;

  T* data_ = nullptr;
  Index size_ = 0;
};

/// A column-major matrix. In a data matrix a row is a pixel and a column is a frame.
template <class T>
class MatrixView {
 public:
  using Element = std::remove_const_t<T>;

  MatrixView() = default;
  RPCA_PORTABLE MatrixView(T* data, Index rows, Index cols, Index stride)
      : data_(data), rows_(rows), cols_(cols), stride_(stride) {}
  template <class U, class = IfAddsConst<U, T>>
  RPCA_PORTABLE MatrixView(MatrixView<U> other)
      : MatrixView(other.data_, other.rows_, other.cols_, other.stride_) {}
  /// Lays a packed matrix over the start of `storage`.
  MatrixView(Span<T> storage, Index rows, Index cols)
      : MatrixView(storage.part(0, rows * cols).data_, rows, cols, greater<Index>(rows, 1)) {}

  RPCA_PORTABLE Index rows() const { return rows_; }
  RPCA_PORTABLE Index cols() const { return cols_; }
  /// Elements from one column to the next: the leading dimension of BLAS.
  RPCA_PORTABLE Index stride() const { return stride_; }
  RPCA_PORTABLE bool empty() const { return rows_ == 0 || cols_ == 0; }

  MatrixView block(Index first_row, Index first_col, Index rows, Index cols) const {
    require(first_row >= 0 && rows >= 0 && first_row + rows <= rows_, "rows inside their matrix");
    require(first_col >= 0 && cols >= 0 && first_col + cols <= cols_, "columns inside their matrix");
    return {data_ + first_row + first_col * stride_, rows, cols, stride_};
  }
  MatrixView row_range(Index first, Index count) const { return block(first, 0, count, cols_); }
  MatrixView col_range(Index first, Index count) const { return block(0, first, rows_, count); }
  Span<T> col(Index index) const { return {col_range(index, 1).data_, rows_}; }

 private:
  template <class>
  friend class MatrixView;
  friend class Thread;
  friend class Device;
  friend struct Backend;

  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 1;
};

/// A batch of equally sized one-channel images, indexed (x, y, frame). Each is one column of a matrix, with
/// pixel (x, y) in row y * width + x.
template <class T>
class FramesView {
 public:
  using Element = std::remove_const_t<T>;

  FramesView() = default;
  FramesView(MatrixView<T> pixels, Index width, Index height)
      : pixels_(pixels), width_(width), height_(height) {
    require(pixels.rows() == width * height, "one matrix row per pixel");
  }
  template <class U, class = IfAddsConst<U, T>>
  FramesView(FramesView<U> other) : FramesView(other.matrix(), other.width(), other.height()) {}

  RPCA_PORTABLE Index width() const { return width_; }
  RPCA_PORTABLE Index height() const { return height_; }
  RPCA_PORTABLE Index count() const { return pixels_.cols(); }
  RPCA_PORTABLE MatrixView<T> matrix() const { return pixels_; }

  FramesView range(Index first, Index count) const {
    return {pixels_.col_range(first, count), width_, height_};
  }

 private:
  MatrixView<T> pixels_;
  Index width_ = 0;
  Index height_ = 0;
};

}  // namespace rpca
