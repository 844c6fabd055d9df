#pragma once

#include "host/separation/probe.hpp"
#include "host/video/frame_source.hpp"

namespace rpca {

/// The samples that stand for black and white.
struct LevelRange {
  float black;
  float white;

  float usual_noise_floor() const { return 3 * (white - black) / 255; }
  /// So narrow a range lies on an offset, or holds no real shadow. Ratios of samples then say nothing of the
  /// light: all are near 1, and any object that lets the texture through would pass for a lamp.
  bool can_show_shadows() const { return white >= 1.5F * black; }
};

/// Video fills its range, and is compressed. An instrument's deep images may use a sliver of theirs, and
/// 16 bits are also how images of any depth above 8 are stored, so for these `frames` show what is in use.
template <class T>
LevelRange range_in_use(Device& device, const VideoInfo& info, const Probe& probe, FramesView<T> frames) {
  const bool is_video = !info.is_16_bit() || (info.has_colour && info.bit_depth < 16);
  if (is_video) return {0, static_cast<float>(info.largest_sample())};
  std::vector<float> values = probe.read(device, frames).values;
  const float black = quantile_in_place(values, 0.001);
  return {black, greater(quantile_in_place(values, 0.999), black + 255)};
}

}  // namespace rpca
