#include "host/models/projector.hpp"

#include <algorithm>
#include <cmath>

#include "host/models/outlier_finder.hpp"
#include "kernels/portable/model_kernels.hpp"

namespace rpca {
namespace {

/// Hands `use` the contents of a packed matrix, on the host.
template <class T, class Use>
void lend_to_host(Device& device, MatrixView<T> matrix, const Use& use) {
  const Index size = matrix.rows() * matrix.cols();
  const auto copy = std::make_unique_for_overwrite<T[]>(size);
  device.download(matrix, {copy.get(), matrix.rows()});
  use(std::span<const T>(copy.get(), size));
}

}  // namespace

Projector::Projector(Device& device, const PcaModel& model)
    : device_(device), modes_(device.matrix<float>(model.shape.features, model.modes())) {
  device.upload(model.components, *modes_);
  space_ = std::make_unique<models::Subspace>(device, model, *modes_);
}

Projector::~Projector() = default;

Projection Projector::project_batch(Device& device, const Examples& examples,
                                    const ProjectionOptions& options, Index first,
                                    MatrixView<float> rebuilt) const {
  const models::Subspace& space = *space_;
  Projection result;
  models::CentredBatch batch = models::read_centred(device, space, examples, options.pixel_weights, first,
                                                    rebuilt.cols(), options.robust);
  if (options.robust) {
    result.outliers = device.download(*finder_->reweigh(device, batch));
    for (std::uint8_t& doubt : result.outliers) doubt = doubt > 127 ? 255 : 0;
  }
  const Matrix<float> coefficients = models::fit_weighted(device, space, *batch.examples, *batch.weights);
  for (const float value : device.download(*coefficients)) result.coefficients.push_back(value * space.unit);

  const MatrixView<float> residuals = *batch.examples;
  device.launch(Product<float>{rebuilt, space.modes, *coefficients});
  device.launch(models::SubtractEntries{residuals, rebuilt});
  if (batch.weights->cols() > 0) device.launch(models::MultiplyEntries{residuals, *batch.weights, residuals});
  for (const double square : models::column_sums(device, residuals, true)) {
    result.residuals.push_back(std::sqrt(square) * space.unit);
  }
  return result;
}

template <class Real>
void Projector::project_batches(const Examples& examples, const ProjectionOptions& options, bool rebuilds,
                                const Visit<Real>& visit) {
  const PcaModel& model = space_->model;
  const Index features = model.shape.features;
  check_fits(model, examples);
  models::check_pixel_weights(options.pixel_weights, examples);
  if (options.robust && !finder_) {
    finder_ =
        std::make_unique<models::OutlierFinder>(device_, *space_, models::OutlierFinder::Use::kProjecting);
  }
  const Buffer<double> mean = rebuilds ? models::uploaded(device_, model.mean) : Buffer<double>();
  const Buffer<double> scale = rebuilds ? models::uploaded(device_, model.scale) : Buffer<double>();

  const auto finish = [&](Device& own, ExampleRange range, const Examples& fetched, const Examples* weights) {
    const Matrix<float> centred = own.matrix<float>(features, range.count, kScratch);
    const Projection batch = project_batch(own, fetched, {options.robust, weights}, range.first, *centred);
    if (!rebuilds) return visit(range.first, batch, {});
    const Matrix<Real> rebuilt = own.matrix<Real>(features, range.count, kScratch);
    own.launch(models::Uncentre<Real>{*centred, *mean, *scale, space_->unit, *rebuilt});
    lend_to_host(own, *rebuilt, [&](std::span<const Real> values) { visit(range.first, batch, values); });
  };
  constexpr Index kFewest = 4;
  constexpr Index kMost = 4096;
  const Index size = clamped(examples_per_batch(device_, features), kFewest, kMost);
  const Index bytes_per_entry = (options.robust ? 48 : 24) + 2 * kBytes<Real>;
  for_each_batch(device_, {0, examples.count()}, size, options.memory / (size * features * bytes_per_entry),
                 [&](Device& own, ExampleRange range) {
                   const auto fetched = std::make_shared<FetchedExamples>(own, examples, range);
                   std::shared_ptr<FetchedExamples> weights;
                   if (const Examples* given = options.pixel_weights) {
                     weights = std::make_shared<FetchedExamples>(
                         own, *given, given->count() == 1 ? ExampleRange{0, 1} : range);
                   }
                   return [&, range, fetched, weights] { finish(own, range, *fetched, weights.get()); };
                 });
}

Projection Projector::project(const Examples& examples, const ProjectionOptions& options) {
  const Index count = examples.count();
  Projection all{std::vector<double>(count * modes_->cols()), std::vector<double>(count),
                 std::vector<std::uint8_t>(options.robust ? count * modes_->rows() : 0)};
  project_batches<float>(examples, options, false,
                         [&](Index first, const Projection& batch, std::span<const float> /*rebuilt*/) {
                           std::ranges::copy(batch.coefficients,
                                             all.coefficients.begin() + first * modes_->cols());
                           std::ranges::copy(batch.residuals, all.residuals.begin() + first);
                           if (options.robust)
                             std::ranges::copy(batch.outliers, all.outliers.begin() + first * modes_->rows());
                         });
  return all;
}

template void Projector::project_batches(const Examples&, const ProjectionOptions&, bool,
                                         const Visit<float>&);
template void Projector::project_batches(const Examples&, const ProjectionOptions&, bool,
                                         const Visit<double>&);

}  // namespace rpca
