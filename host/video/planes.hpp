#pragma once

#include <variant>

#include "kernels/core/device.hpp"

namespace rpca {

/// The width or height of a chroma plane.
constexpr Index chroma_size(Index luma_size) { return (luma_size + 1) / 2; }

/// A batch of pictures in device memory, as full-range YCbCr. Gray pictures leave `cb` and `cr` empty.
/// Chroma sample (x, y) covers the luma samples (2x, 2y) to (2x + 1, 2y + 1), and is (largest sample + 1) / 2
/// where there is no colour.
template <class T>
struct Planes {
  FramesView<T> luma;
  FramesView<T> cb;
  FramesView<T> cr;

  Planes() = default;
  Planes(FramesView<T> gray) : luma(gray) {}
  Planes(FramesView<T> y, FramesView<T> blue, FramesView<T> red) : luma(y), cb(blue), cr(red) {}
  template <class U, class = IfAddsConst<U, T>>
  Planes(const Planes<U>& other) : Planes(other.luma, other.cb, other.cr) {}

  Index count() const { return luma.count(); }
  bool has_chroma() const { return cb.width() > 0; }
  int plane_count() const { return has_chroma() ? 3 : 1; }
  Planes range(Index first, Index frames) const {
    if (!has_chroma()) return luma.range(first, frames);
    return {luma.range(first, frames), cb.range(first, frames), cr.range(first, frames)};
  }
};

using AnyPlanes = std::variant<Planes<std::uint8_t>, Planes<std::uint16_t>>;

/// Owns the memory of a batch of pictures.
template <class T>
class OwnedPlanes {
 public:
  OwnedPlanes() = default;
  OwnedPlanes(Device& device, Index width, Index height, Index count, bool with_chroma)
      : luma_(device.frames<T>(width, height, count)) {
    if (!with_chroma) return;
    cb_ = device.frames<T>(chroma_size(width), chroma_size(height), count);
    cr_ = device.frames<T>(chroma_size(width), chroma_size(height), count);
  }

  Planes<T> operator*() const { return {*luma_, *cb_, *cr_}; }

 private:
  Frames<T> luma_;
  Frames<T> cb_;
  Frames<T> cr_;
};

}  // namespace rpca
