#pragma once

// The kernels that draw simulated footage. An image is a matrix with one column per line of pixels. Nothing
// here branches or calls a transcendental function, so that all of it vectorises.

#include <cmath>

#include "kernels/portable/elementwise.hpp"

namespace rpca::drawing {

/// Scatters the bits of a counter, with the finaliser of MurmurHash3.
RPCA_PORTABLE unsigned scrambled(unsigned bits) {
  bits = (bits ^ (bits >> 16U)) * 0x85EBCA6BU;
  bits = (bits ^ (bits >> 13U)) * 0xC2B2AE35U;
  return bits ^ (bits >> 16U);
}

RPCA_PORTABLE float as_float(Index coordinate) { return static_cast<float>(static_cast<int>(coordinate)); }
RPCA_PORTABLE float blend(float from, float to, float share) { return from + (to - from) * share; }
RPCA_PORTABLE int whole_below(float value) {
  const int whole = static_cast<int>(value);
  return whole - static_cast<int>(value < static_cast<float>(whole));
}

/// The share of a pixel that a shape covers, when its centre is `depth` pixels inside a straight edge.
RPCA_PORTABLE float coverage(float depth) { return clamped(depth + 0.5F, 0.0F, 1.0F); }

/// A smooth random pattern from -1 to 1, with features one unit across.
RPCA_PORTABLE float grain_at(float x, float y, unsigned seed) {
  const int left = whole_below(x);
  const int top = whole_below(y);
  constexpr unsigned kLine = 0x9E3779B1U;
  const unsigned cell = seed + static_cast<unsigned>(left) + static_cast<unsigned>(top) * kLine;
  float corners[4];
  for (unsigned corner = 0; corner < 4; ++corner) {
    corners[corner] = static_cast<float>(static_cast<int>(scrambled(cell + corner % 2 + corner / 2 * kLine)));
  }
  const float across = x - static_cast<float>(left);
  const float down = y - static_cast<float>(top);
  const float eased = across * across * (3 - 2 * across);
  return 0x1p-31F * blend(blend(corners[0], corners[1], eased), blend(corners[2], corners[3], eased),
                          down * down * (3 - 2 * down));
}

/// Turns, scales and moves the pixel grid.
struct GridMap {
  float cosine;
  float sine;
  float origin_x;
  float origin_y;

  RPCA_PORTABLE float x(float column, float line) const { return origin_x + cosine * column - sine * line; }
  RPCA_PORTABLE float y(float column, float line) const { return origin_y + sine * column + cosine * line; }
};

struct Ink {
  float gray;
  float opacity;
};

// A shape is centred on (0, 0), and `zoom` is the pixels in one of its units.

/// A box with rounded corners and a grainy surface.
struct Patch {
  float half_width;
  float half_height;
  float corner = 0;
  float gray = 0;
  float grain = 0;
  float grain_width = 1;
  float grain_height = 1;
  unsigned seed = 0;

  RPCA_PORTABLE Ink at(float x, float y, float zoom) const {
    const float out_x = fabsf(x) - half_width + corner;
    const float out_y = fabsf(y) - half_height + corner;
    const float far_x = greater(out_x, 0.0F);
    const float far_y = greater(out_y, 0.0F);
    const float outside = sqrtf(far_x * far_x + far_y * far_y) + lesser(greater(out_x, out_y), 0.0F) - corner;
    return {gray + grain * grain_at(x * (1 / grain_width), y * (1 / grain_height), seed),
            coverage(-outside * zoom)};
  }
};

/// An upright cylinder with a printed label, turned about its axis.
struct Can {
  float half_width;
  float half_height;
  float turn_cosine;
  float turn_sine;
  unsigned seed;

  RPCA_PORTABLE Ink at(float x, float y, float zoom) const {
    const float side = clamped(x * (1 / half_width), -1.0F, 1.0F);
    const float front = sqrtf(1 - side * side);
    // The point of the can's own circle that faces this pixel.
    const float own_x = side * turn_cosine - front * turn_sine;
    const float own_z = front * turn_cosine + side * turn_sine;
    const float level = y * (1 / half_height);
    const float print = grain_at(2.5F * own_x + 1.5F * own_z, 3 * level + 2 * own_z, seed);
    const float label = 170 + 25 * own_z + front * clamped(220 * print, -60.0F, 45.0F);
    const float rim = coverage((fabsf(y) - 0.8F * half_height) * zoom);
    return {blend(label, 205, rim) * (0.8F + 0.2F * front),
            coverage((half_width - fabsf(x)) * zoom) * coverage((half_height - fabsf(y)) * zoom)};
  }
};

/// A zigzag of thin wire.
struct Spring {
  float half_width;
  float half_height;
  float turns;

  RPCA_PORTABLE Ink at(float x, float y, float zoom) const {
    constexpr float kHalfWire = 0.6F;
    const float pitch = 2 * half_height / turns;
    const float reach = half_width - kHalfWire;
    const float phase = (y + half_height) * (1 / pitch);
    const float wire_x = reach * (4 * fabsf(phase - static_cast<float>(whole_below(phase)) - 0.5F) - 1);
    const float distance = fabsf(x - wire_x) * (pitch / sqrtf(pitch * pitch + 16 * reach * reach));
    return {125, coverage((kHalfWire - distance) * zoom) * coverage((half_width - fabsf(x)) * zoom) *
                     coverage((half_height - fabsf(y)) * zoom)};
  }
};

/// Draws a shape over an image. With a `label` of 0 or more, it sets the pixels that are mostly covered to
/// that.
template <class Shape>
struct Paint {
  MatrixView<float> image;
  GridMap to_shape;
  float zoom;
  float label;
  Shape shape;

  Extent extent() const { return {image.rows(), image.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const float column = as_float(at.x);
    const float line = as_float(at.y);
    const Ink ink = shape.at(to_shape.x(column, line), to_shape.y(column, line), zoom);
    float& pixel = at(image, at.x, at.y);
    const float labelled = ink.opacity >= 0.5F ? label : pixel;
    pixel = blend(blend(pixel, ink.gray, ink.opacity), labelled, static_cast<float>(label >= 0));
  }
};

/// Samples `from` between its pixels. The map must stay a pixel inside it.
struct Resample {
  Span<const float> from;
  int from_width;
  GridMap to_source;
  MatrixView<float> to;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    int upper[Lanes];
    float across[Lanes];
    float down[Lanes];
    for (int lane = 0; lane < Lanes; ++lane) {
      const auto column = static_cast<float>(static_cast<int>(at.x) + lane);
      const float x = to_source.x(column, as_float(at.y));
      const float y = to_source.y(column, as_float(at.y));
      upper[lane] = static_cast<int>(y) * from_width + static_cast<int>(x) - lane;
      across[lane] = x - static_cast<float>(static_cast<int>(x));
      down[lane] = y - static_cast<float>(static_cast<int>(y));
    }
    // A map that barely turns reads neighbours for neighbours, in long runs.
    float samples[Lanes];
    int spread = 0;
    for (int lane = 0; lane < Lanes; ++lane) spread |= upper[lane] ^ upper[0];
    for (int first = 0, end = spread == 0 ? Lanes : 1; first < Lanes; first = end++) {
      while (end < Lanes && upper[end] == upper[first]) ++end;
      const Index top = upper[first];
      const Index bottom = top + from_width;
      for (int lane = first; lane < end; ++lane) {
        samples[lane] =
            blend(blend(at(from, top + lane), at(from, top + lane + 1), across[lane]),
                  blend(at(from, bottom + lane), at(from, bottom + lane + 1), across[lane]), down[lane]);
      }
    }
    for (int lane = 0; lane < Lanes; ++lane) at(to, at.x + lane, at.y) = samples[lane];
  }
};

/// Adds sensor noise, which grows with the light, and rounds to 8 bits.
struct Expose {
  Span<const float> light;
  Span<std::uint8_t> picture;
  /// The standard deviation at mid-gray.
  float noise;
  unsigned seed;

  Extent extent() const { return {picture.size()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    // The sum of four random bytes is nearly normal, with mean 510 and standard deviation 147.8.
    const unsigned bits = scrambled((static_cast<unsigned>(at.x) * 0x9E3779B1U) ^ seed);
    const unsigned pairs = (bits & 0x00FF00FFU) + ((bits >> 8U) & 0x00FF00FFU);
    const auto sum = static_cast<float>(static_cast<int>((pairs & 0xFFFFU) + (pairs >> 16U)) - 510);
    const float value = at(light, at.x);
    at(picture, at.x) = to_sample<std::uint8_t>(value + sum * (noise / 147.8F) * (0.5F + value / 256));
  }
};

using Kernels = KernelList<Paint<Patch>, Paint<Can>, Paint<Spring>, Resample, Expose>;

}  // namespace rpca::drawing
