#pragma once

#include <memory>

#include "host/models/pca.hpp"

namespace rpca {

namespace models {
struct Subspace;
class OutlierFinder;
}  // namespace models

struct ProjectionOptions {
  /// Finds the pixels that the model cannot explain, and leaves them out. Half of them may be outliers.
  bool robust = false;
  /// As in TrainingData. A missing entry always has no weight.
  const Examples* pixel_weights = nullptr;
  /// The bytes that the batches in progress may hold. One is worked on in any case.
  Index memory = Index{1} << 30;
};

/// Each array holds one example after the other.
struct Projection {
  /// One per mode.
  std::vector<double> coefficients;
  /// The length of what the modes leave of (x - mean) / scale, with each pixel multiplied by its weight.
  std::vector<double> residuals;
  /// One per feature, 255 for an outlier and otherwise 0. Empty unless the projection is robust.
  std::vector<std::uint8_t> outliers;
};

/// A model held on a device. Both must outlive this.
class Projector {
 public:
  Projector(Device& device, const PcaModel& model);
  ~Projector();

  /// An example's result does not depend on the others.
  Projection project(const Examples& examples, const ProjectionOptions& options = {});

  /// Takes the batch that starts at an example. `rebuilt` is in the units of the input. Calls come in any
  /// order, and from several threads at once.
  template <class Real>
  using Visit = std::function<void(Index first, const Projection& batch, std::span<const Real> rebuilt)>;
  /// Real is float or double. `rebuilt` is empty unless `rebuilds`.
  template <class Real>
  void project_batches(const Examples& examples, const ProjectionOptions& options, bool rebuilds,
                       const Visit<Real>& visit);

 private:
  /// Leaves the centred reconstruction in `rebuilt`.
  Projection project_batch(Device& device, const Examples& examples, const ProjectionOptions& options,
                           Index first, MatrixView<float> rebuilt) const;

  Device& device_;
  Matrix<float> modes_;
  std::unique_ptr<models::Subspace> space_;
  std::unique_ptr<models::OutlierFinder> finder_;
};

}  // namespace rpca
