#include "host/models/centring.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/linalg/paged_matrix.hpp"
#include "kernels/portable/model_kernels.hpp"
#include "kernels/portable/sums.hpp"

namespace rpca::models {
namespace {

std::vector<double> gains_of(const PcaModel& model, double unit) {
  std::vector<double> gains = model.scale;
  for (double& gain : gains) gain = 1 / (gain * unit);
  return gains;
}

}  // namespace

std::vector<double> column_sums(Device& device, MatrixView<const float> columns, bool squared) {
  const Buffer<double> sums = device.buffer<double>(columns.cols(), kScratch);
  device.clear(*sums);
  // The partial sums of a column take 4 KiB, however short it is.
  constexpr Index kColumns = 1024;
  for_each_page(columns.cols(), kColumns, [&](Index first, Index count) {
    add_column_sums(device, columns.col_range(first, count), sums->part(first, count), squared);
  });
  return device.download(*sums);
}

Moments::Moments(Device& device, std::vector<double> origin, Index examples)
    : device_(device), origin_(std::move(origin)), origin_on_device_(uploaded(device, origin_)) {
  // More lanes give a launch more threads, but each has to be cleared and added up.
  constexpr Index kThreads = Index{1} << 18;
  constexpr Index kLeastPerLane = 64;
  const Index features = std::ssize(origin_);
  const Index lanes = clamped<Index>(lesser(ceil_div(kThreads, features), examples / kLeastPerLane), 1, 256);
  sums_ = device.matrix<double>(features, lanes, kScratch);
  squares_ = device.matrix<double>(features, lanes, kScratch);
  device.clear(*sums_);
  device.clear(*squares_);
}

void Moments::add(const ExampleBatch& batch, std::span<const double> weights) {
  constexpr Index kExamples = AddMoments<float>::kExamples;
  std::vector<double> padded(weights.begin(), weights.end());
  padded.resize(round_up(std::ssize(weights), kExamples));
  const Buffer<double> on_device = uploaded(device_, padded);
  weight_ = std::accumulate(weights.begin(), weights.end(), weight_);
  std::visit(
      [&]<class T>(const Matrix<const T>& examples) {
        for_each_page(examples->cols(), sums_->cols() * kExamples, [&](Index first, Index count) {
          device_.launch(AddMoments<T>{examples->col_range(first, count), *origin_on_device_,
                                       on_device->part(first, round_up(count, kExamples)), *sums_,
                                       *squares_});
        });
      },
      batch);
}

Moments::Result Moments::result() const {
  const Index features = std::ssize(origin_);
  Result result{device_.download(*sums_), device_.download(*squares_)};
  for (std::vector<double>* lanes : {&result.mean, &result.variances}) {
    for (Index at = std::ssize(*lanes) - 1; at >= features; --at) (*lanes)[at - features] += (*lanes)[at];
    lanes->resize(features);
  }
  for (Index feature = 0; feature < features; ++feature) {
    const double shift = result.mean[feature] / weight_;
    result.mean[feature] = origin_[feature] + shift;
    result.variances[feature] = std::max(result.variances[feature] / weight_ - shift * shift, 0.0);
  }
  return result;
}

Centring::Centring(Device& device, const std::vector<double>& offsets, const std::vector<double>& gains)
    : offsets_(uploaded(device, offsets)), gains_(uploaded(device, gains)) {}

Centring::Centring(Device& device, const PcaModel& model, double unit)
    : Centring(device, model.mean, gains_of(model, unit)) {}

void Centring::apply(Device& device, const ExampleBatch& batch, MatrixView<float> to,
                     std::span<const double> example_gains) const {
  std::vector<double> gains(example_gains.begin(), example_gains.end());
  gains.resize(to.cols(), 1);
  const Buffer<double> on_device = uploaded(device, gains);
  std::visit(
      [&]<class T>(const Matrix<const T>& from) {
        device.launch(Centre<T>{*from, *offsets_, *gains_, *on_device, to});
      },
      batch);
}

double working_unit(const PcaModel& model) {
  const double spread = std::sqrt(model.total_variance() / static_cast<double>(model.shape.features));
  return spread > 0 ? std::ldexp(1.0, std::ilogb(spread)) : 1;
}

}  // namespace rpca::models
