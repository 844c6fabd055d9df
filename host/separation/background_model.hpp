#pragma once

#include <array>

#include "host/separation/lighting.hpp"
#include "host/video/planes.hpp"

namespace rpca {

/// How gray levels are to be read, and how readily a difference is foreground.
struct SampleLevels {
  float largest;
  float black;
  float noise_floor;
  float threshold;
  bool drops_shadows;

  float neutral(int plane) const { return plane == 0 ? 0 : (largest + 1) / 2; }
};

/// Luma, Cb or Cr.
template <class T>
FramesView<T> plane_of(const Planes<T>& planes, int plane) {
  return plane == 0 ? planes.luma : plane == 1 ? planes.cb : planes.cr;
}

/// The low-rank background of one scene, and the noise around it.
struct BackgroundModel {
  struct Plane {
    /// kBackgroundModes pictures.
    Frames<float> modes;
    /// See NoiseToSensitivity.
    Frames<float> sensitivity;
  };

  SampleLevels levels;
  /// One for gray video, and three for colour.
  std::vector<Plane> planes;
  LightingFit fit_lighting;

  int plane_count() const { return static_cast<int>(planes.size()); }
};

/// Pictures in scratch memory.
template <class T>
class ScratchPlanes {
 public:
  template <class U>
  ScratchPlanes(Device& device, const Planes<U>& shape) {
    for (int plane = 0; plane < shape.plane_count(); ++plane) {
      const FramesView<U> like = plane_of(shape, plane);
      planes_[plane] = device.frames<T>(like.width(), like.height(), like.count(), kScratch);
    }
  }
  Planes<T> operator*() const { return {*planes_[0], *planes_[1], *planes_[2]}; }

 private:
  std::array<Frames<T>, 3> planes_;
};

template <class U>
Frames<std::uint8_t> scratch_mask(Device& device, FramesView<U> shape) {
  return device.frames<std::uint8_t>(shape.width(), shape.height(), shape.count(), kScratch);
}

/// Device::for_each_part over a batch, for steps that treat each frame alone.
template <class U>
void for_each_few(Device& device, FramesView<U> frames,
                  const std::function<void(Device&, Index, Index)>& task) {
  constexpr Index kCachedPixels = 1 << 16;
  device.for_each_part(frames.count(), kCachedPixels / frames.matrix().rows(), task);
}

}  // namespace rpca
