#pragma once

#include "host/models/subset_search.hpp"

namespace rpca::models {

struct OutlierBelief;

/// Finds the pixels of examples that a model cannot explain. The subset search gives a start. Rounds of
/// expectation and maximisation over all pixels then win back the inliers that it left out.
class OutlierFinder {
 public:
  /// A model that is still learning must be lenient, or it would take all that is new for outliers.
  enum class Use { kProjecting, kLearning };

  OutlierFinder(Device& device, const Subspace& space, Use use);

  /// Multiplies the batch's weights by each pixel's chance of being an inlier. Returns its chance of being an
  /// outlier, from 0 to 255.
  Matrix<std::uint8_t> reweigh(Device& device, CentredBatch& batch) const;

 private:
  /// Also fills `densities`, one per level.
  OutlierBelief first_belief(std::span<const float> values, std::span<const float> weights,
                             const std::vector<double>& residuals, std::span<float> densities) const;

  const Subspace& space_;
  SubsetSearch search_;
  /// For each pixel: the size of a usual residual, and what turns a centred value into the input's.
  std::vector<float> spread_;
  std::vector<float> offset_;
  std::vector<float> gain_;
  Buffer<float> spread_on_device_;
  Buffer<float> offset_on_device_;
  Buffer<float> gain_on_device_;
  double mean_variance_;
  double least_noise_;
};

}  // namespace rpca::models
