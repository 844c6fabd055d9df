#pragma once

// The kernels of PCA models. A row is a feature or pixel, and a column is an example.

#include <cmath>

#include "kernels/portable/elementwise.hpp"

namespace rpca::models {

/// Adds the weighted differences from `origin`, and their squares, to column y of the totals. That column
/// takes the examples from kExamples * y on.
template <class T>
struct AddMoments {
  static constexpr Index kExamples = 8;

  MatrixView<const T> examples;
  Span<const double> origin;
  /// Padded with zeros to a multiple of kExamples.
  Span<const double> weights;
  MatrixView<double> sums;
  MatrixView<double> squares;

  Extent extent() const { return {examples.rows(), ceil_div(examples.cols(), kExamples), 1, kExamples}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    double sum = 0;
    double square = 0;
    for (Index k = 0; k < kExamples; ++k) {
      const Index col = at.y * kExamples + k;
      const double difference = at(examples, at.x, lesser(col, examples.cols() - 1)) - at(origin, at.x);
      const double weighted = at(weights, col) * difference;
      sum += weighted;
      square += weighted * difference;
    }
    at(sums, at.x, at.y) += sum;
    at(squares, at.x, at.y) += square;
  }
};

/// to = (from - offset) * row gain * column gain, in double precision, so that a large offset costs no
/// digits.
template <class T>
struct Centre {
  MatrixView<const T> from;
  Span<const double> offsets;
  Span<const double> row_gains;
  Span<const double> col_gains;
  MatrixView<float> to;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const double gain = at(row_gains, at.x) * at(col_gains, at.y);
    at(to, at.x, at.y) = static_cast<float>((at(from, at.x, at.y) - at(offsets, at.x)) * gain);
  }
};

/// to = mean + scale * unit * from, which undoes a model's centring.
template <class Real>
struct Uncentre {
  MatrixView<const float> from;
  Span<const double> mean;
  Span<const double> scale;
  double unit;
  MatrixView<Real> to;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    at(to, at.x, at.y) = static_cast<Real>(at(mean, at.x) + at(scale, at.x) * unit * at(from, at.x, at.y));
  }
};

/// Gives each entry its weight, and makes a NaN entry a zero of no weight. `given` has a column for each
/// example, one for all, or none. A weight outside [0, 1] becomes NaN.
struct WeighEntries {
  MatrixView<float> examples;
  MatrixView<const float> given;
  MatrixView<float> weights;

  Extent extent() const { return {examples.rows(), examples.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const float value = at(examples, at.x, at.y);
    const float weight = given.cols() > 0 ? at(given, at.x, lesser(at.y, given.cols() - 1)) : 1.0F;
    const bool counts = fabsf(value) <= INFINITY && weight != 0;
    // Marks such as the largest float must leave room for differences and squares.
    const float bounded = fabsf(value) < INFINITY ? clamped(value, -1e15F, 1e15F) : value;
    at(examples, at.x, at.y) = counts ? bounded : 0.0F;
    at(weights, at.x, at.y) = weight >= 0 && weight <= 1 ? (counts ? weight : 0.0F) : NAN;
  }
};

/// to = left * right, entry by entry.
struct MultiplyEntries {
  MatrixView<const float> left;
  MatrixView<const float> right;
  MatrixView<float> to;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    at(to, at.x, at.y) = at(left, at.x, at.y) * at(right, at.x, at.y);
  }
};

/// from -= part
struct SubtractEntries {
  MatrixView<float> from;
  MatrixView<const float> part;

  Extent extent() const { return {from.rows(), from.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const { at(from, at.x, at.y) -= at(part, at.x, at.y); }
};

/// Column y (y + 1) / 2 + z of `pairs` becomes the product of the modes y and z, for z <= y.
struct PairProducts {
  MatrixView<const float> modes;
  MatrixView<float> pairs;

  Extent extent() const { return {modes.rows(), modes.cols(), modes.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    if (at.z > at.y) return;
    at(pairs, at.x, at.y * (at.y + 1) / 2 + at.z) = at(modes, at.x, at.y) * at(modes, at.x, at.z);
  }
};

/// What is believed of one example's outliers.
struct OutlierBelief {
  static constexpr int kLevels = 256;

  /// The example's noise, as a multiple of each pixel's usual spread.
  float noise;
  /// The share of its pixels that are outliers.
  float share;
  /// The density of an outlier that may have any value.
  float background;
  /// A pixel's level is (its value in the input - lowest) * levels_per_unit.
  float lowest;
  float levels_per_unit;
};

/// What the model knows of each pixel. Its value in the input is offset + gain * centred.
struct PixelTraits {
  Span<const float> spread;
  Span<const float> offset;
  Span<const float> gain;
};

/// The expectation step of a mixture: an inlier's residual follows Student's t with 4 degrees of freedom, and
/// an outlier's value follows the example's own density.
struct JudgePixels {
  static constexpr int kRadius = 4;

  MatrixView<const float> examples;
  MatrixView<const float> residuals;
  MatrixView<const float> weights;
  PixelTraits traits;
  Span<const OutlierBelief> beliefs;
  /// Per level and example: the density of outliers beyond the background, per unit of the input.
  MatrixView<const float> densities;
  /// Box sums of the last `doubt`. With no columns, an outlier is as likely at any place.
  MatrixView<const std::uint16_t> nearby_doubt;
  /// The weight times the chance of being an inlier.
  MatrixView<float> trust;
  /// The weight of the pixel in the next fit.
  MatrixView<float> precision;
  /// The pixel's part in the next estimate of the noise.
  MatrixView<float> misfit;
  /// The chance of being an outlier, from 0 to 255.
  MatrixView<std::uint8_t> doubt;

  Extent extent() const { return {examples.rows(), examples.cols(), 1, 8}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    constexpr float kFullBox = 255.0F * (2 * kRadius + 1) * (2 * kRadius + 1);
    constexpr auto kTopLevel = static_cast<float>(OutlierBelief::kLevels - 1);
    const OutlierBelief& belief = at(beliefs, at.y);
    const float sharpness = 1 / (belief.noise * at(traits.spread, at.x));
    const float z = lesser(fabsf(at(residuals, at.x, at.y)) * sharpness, 1e6F);
    const float tail = 1 / (1 + z * z / 4);

    const float gain = at(traits.gain, at.x);
    const float value = at(traits.offset, at.x) + gain * at(examples, at.x, at.y);
    const float level = clamped((value - belief.lowest) * belief.levels_per_unit, 0.0F, kTopLevel);
    const float density = belief.background + gain * at(densities, static_cast<int>(level), at.y);
    const float share =
        nearby_doubt.cols() > 0 ? static_cast<float>(at(nearby_doubt, at.x, at.y)) / kFullBox : belief.share;
    const float prior = clamped(share, 0.01F, 0.99F);

    const float as_inlier = (1 - prior) * 0.375F * sharpness * tail * tail * sqrtf(tail);
    const float chance = as_inlier / (as_inlier + prior * density);
    const float weight = at(weights, at.x, at.y);
    const float pull = weight * chance * 1.25F * tail;
    at(trust, at.x, at.y) = weight * chance;
    at(precision, at.x, at.y) = pull * sharpness * sharpness;
    at(misfit, at.x, at.y) = pull * z * z;
    at(doubt, at.x, at.y) = to_sample<std::uint8_t>(weight > 0 ? 255 * (1 - chance) : 0.0F);
  }
};

using Kernels = KernelList<ForEachSample<AddMoments>, AddMoments<double>, ForEachSample<Centre>,
                           Centre<double>, Uncentre<float>, Uncentre<double>, WeighEntries, MultiplyEntries,
                           SubtractEntries, PairProducts, JudgePixels>;

}  // namespace rpca::models
