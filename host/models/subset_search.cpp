#include "host/models/subset_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "host/linalg/paged_matrix.hpp"
#include "kernels/portable/matrix_kernels.hpp"

namespace rpca::models {
namespace {

constexpr Index kSubsets = 100;
/// The refinement starts with so many pixels per mode, keeps 3 in 4 at each step, and ends with so many.
constexpr Index kFirstPerMode = 50;
constexpr Index kLastPerMode = 20;

struct Ranked {
  double error;
  Index sample;

  bool operator<(const Ranked& other) const {
    return error < other.error || (error == other.error && sample < other.sample);
  }
};

std::vector<Index> best_of(std::vector<Ranked> ranked, Index count) {
  count = lesser<Index>(count, std::ssize(ranked));
  std::nth_element(ranked.begin(), ranked.begin() + count, ranked.end());
  std::vector<Index> samples(count);
  for (Index place = 0; place < count; ++place) samples[place] = ranked[place].sample;
  return samples;
}

}  // namespace

SubsetSearch::SubsetSearch(Device& device, const Subspace& space)
    : modes_(space.modes.cols()), subset_size_(greater<Index>(3 * modes_, 48)), pixels_(space.modes.rows()) {
  std::iota(pixels_.begin(), pixels_.end(), 0);
  const Index count = lesser(kSubsets * subset_size_, space.modes.rows());
  std::mt19937_64 random(1);
  for (Index place = 0; place < count; ++place) {
    std::swap(pixels_[place], pixels_[place + static_cast<Index>(random() % (pixels_.size() - place))]);
  }
  pixels_.resize(count);

  const std::vector<float> columns = download_rows(device, space.modes, pixels_);
  rows_.resize(columns.size());
  for (Index at = 0; at < std::ssize(rows_); ++at) rows_[at] = columns[at / modes_ + at % modes_ * count];
  for (const double variance : space.variances) ridge_.push_back(space.noise / variance + 1e-9);
}

std::vector<double> SubsetSearch::fit(std::span<const float> values, std::span<const Index> chosen) const {
  std::vector<double> side(modes_);
  if (modes_ == 0) return side;
  std::vector<double> normal(modes_ * modes_);
  for (const Index sample : chosen) {
    const float* row = &rows_[sample * modes_];
    for (Index col = 0; col < modes_; ++col) {
      const double entry = row[col];
      side[col] += entry * values[sample];
      for (Index below = col; below < modes_; ++below) normal[below + col * modes_] += entry * row[below];
    }
  }
  for (Index mode = 0; mode < modes_; ++mode) normal[mode + mode * modes_] += ridge_[mode];
  solve_in_place(normal, side, modes_);
  return side;
}

double SubsetSearch::residual(std::span<const float> values, Index sample,
                              const std::vector<double>& coefficients) const {
  return values[sample] -
         std::inner_product(coefficients.begin(), coefficients.end(), rows_.begin() + sample * modes_, 0.0);
}

std::vector<Index> SubsetSearch::gross_inliers(std::span<const float> values,
                                               std::span<const Index> present) const {
  std::vector<Ranked> kept;
  double total = 0;
  const Index subsets = greater<Index>(std::ssize(present) / subset_size_, 1);
  for_each_page(std::ssize(present), ceil_div(std::ssize(present), subsets), [&](Index first, Index count) {
    const std::span<const Index> subset = present.subspan(first, count);
    const std::vector<double> coefficients = fit(values, subset);
    std::vector<Ranked> errors;
    double sum = 0;
    for (const Index sample : subset) {
      errors.push_back({std::abs(residual(values, sample, coefficients)), sample});
      sum += errors.back().error;
    }
    std::ranges::copy_if(errors, std::back_inserter(kept), [&](const Ranked& entry) {
      return entry.error <= sum / static_cast<double>(count);
    });
    total += sum;
  });
  std::erase_if(
      kept, [&](const Ranked& entry) { return entry.error > total / static_cast<double>(present.size()); });
  return best_of(std::move(kept), kFirstPerMode * modes_);
}

SubsetSearch::Found SubsetSearch::search(std::span<const float> values,
                                         std::span<const float> weights) const {
  std::vector<Index> present;
  for (Index sample = 0; sample < std::ssize(values); ++sample) {
    if (weights[sample] > 0) present.push_back(sample);
  }
  std::vector<Index> chosen = gross_inliers(values, present);
  Found found{fit(values, chosen)};
  while (std::ssize(chosen) > kLastPerMode * modes_) {
    std::vector<Ranked> errors;
    errors.reserve(chosen.size());
    for (const Index sample : chosen)
      errors.push_back({std::abs(residual(values, sample, found.coefficients)), sample});
    chosen = best_of(std::move(errors), std::ssize(chosen) * 3 / 4);
    found.coefficients = fit(values, chosen);
  }
  for (Index sample = 0; sample < std::ssize(values); ++sample) {
    found.residuals.push_back(residual(values, sample, found.coefficients));
  }
  return found;
}

std::vector<float> download_rows(Device& device, MatrixView<const float> matrix,
                                 const std::vector<Index>& rows) {
  const Matrix<float> gathered = device.matrix<float>(std::ssize(rows), matrix.cols(), kScratch);
  device.launch(GatherRows<float>{matrix, *uploaded(device, rows), 0, *gathered});
  return device.download(*gathered);
}

}  // namespace rpca::models
