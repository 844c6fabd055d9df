#pragma once

#include "host/models/subspace_fit.hpp"

namespace rpca::models {

/// Storer, Roth, Urschler and Bischof's search for coefficients that ignore outliers. It looks only at a
/// fixed random sample of the pixels, in subsets with a small model each.
class SubsetSearch {
 public:
  SubsetSearch(Device& device, const Subspace& space);

  /// The sampled pixels. None occurs twice.
  const std::vector<Index>& pixels() const { return pixels_; }

  struct Found {
    std::vector<double> coefficients;
    /// For each sampled pixel.
    std::vector<double> residuals;
  };
  /// Takes one example's values and weights at the sampled pixels.
  Found search(std::span<const float> values, std::span<const float> weights) const;

 private:
  std::vector<double> fit(std::span<const float> values, std::span<const Index> chosen) const;
  double residual(std::span<const float> values, Index sample, const std::vector<double>& coefficients) const;
  /// The best of the samples that err less than the mean of their subset and the mean of all.
  std::vector<Index> gross_inliers(std::span<const float> values, std::span<const Index> present) const;

  Index modes_;
  Index subset_size_;
  std::vector<Index> pixels_;
  /// The entries of the modes, one sampled pixel after the other.
  std::vector<float> rows_;
  std::vector<double> ridge_;
};

/// The listed rows of a matrix, on the host, one column after the other.
std::vector<float> download_rows(Device& device, MatrixView<const float> matrix,
                                 const std::vector<Index>& rows);

}  // namespace rpca::models
