#pragma once

// Fits a model's modes to examples of which some pixels count less, or are outliers.

#include "host/models/centring.hpp"

namespace rpca::models {

/// A model on the device, in its working unit. The device's tasks may share it.
struct Subspace {
  /// `on_device` holds the first modes of `model`, which must outlive this.
  Subspace(Device& device, const PcaModel& of, MatrixView<const float> on_device);

  const PcaModel& model;
  MatrixView<const float> modes;
  double unit;
  Centring centring;
  std::vector<double> variances;
  /// The variance that the modes leave in an average pixel.
  double noise = 0;
};

struct CentredBatch {
  /// An entry of no weight is 0.
  Matrix<float> examples;
  /// No columns if every weight is 1.
  Matrix<float> weights;
};

/// Throws an InputError if there are weights, and they do not fit the examples.
void check_pixel_weights(const Examples* weights, const Examples& examples);

/// Reads and centres examples. An infinite entry, or a weight out of range, is an InputError.
CentredBatch read_centred(Device& device, const Subspace& space, const Examples& examples,
                          const Examples* pixel_weights, Index first, Index count, bool needs_weights);

/// The coefficients that minimise the weighted squares of the residual, plus ridge[j] * coefficient[j]². With
/// no ridge, a mode is drawn to zero only as far as its pixels are missing.
Matrix<float> fit_weighted(Device& device, const Subspace& space, MatrixView<const float> examples,
                           MatrixView<const float> weights, std::span<const double> ridge = {});

/// examples - modes * coefficients
Matrix<float> residuals_of(Device& device, const Subspace& space, MatrixView<const float> examples,
                           MatrixView<const float> coefficients);

/// Solves a symmetric positive definite system, of which the lower triangle is read, for each column of
/// `sides`. Both are column-major, and both are overwritten.
void solve_in_place(std::vector<double>& matrix, std::vector<double>& sides, Index size);

}  // namespace rpca::models
