#include "host/separation/lighting.hpp"

#include <Eigen/Cholesky>

namespace rpca {

float typical_gain(std::span<const float> frame, std::span<const float> reference) {
  constexpr std::size_t kEnoughPixels = 256;
  std::vector<float> ratios;
  for (std::size_t pixel = 0; pixel < frame.size(); pixel += 1 + frame.size() / kEnoughPixels) {
    ratios.push_back((frame[pixel] + 1) / (greater(reference[pixel], 0.0F) + 1));
  }
  return quantile_in_place(ratios, 0.5);
}

LightingFit::LightingFit(const ProbeReadings& modes, const ProbeReadings& sensitivity, const Lighting& usual,
                         float spread)
    : terms_(modes.values), sensitivity_(sensitivity.values), usual_(usual), spread_(spread) {
  terms_.resize(kUnknowns * modes.pixels, 1);
}

// Iteratively reweighted least squares, from a start that only the median has set.
Lighting LightingFit::operator()(std::span<const float> frame) const {
  using Mix = Eigen::Matrix<double, kUnknowns, 1>;
  constexpr int kIterations = 4;
  const Index pixels = std::ssize(frame);
  const Eigen::Map<const Eigen::Matrix<float, Eigen::Dynamic, kUnknowns>> terms(terms_.data(), pixels,
                                                                                kUnknowns);
  const Eigen::Map<const Eigen::ArrayXf> sensitivity(sensitivity_.data(), pixels);
  const Eigen::Map<const Eigen::VectorXf> seen(frame.data(), pixels);

  // Weak priors on the modes and the offset settle what the picture leaves open.
  Mix prior = Mix::Constant(0.1 / (spread_ * spread_));
  prior[0] = 0;
  prior[kBackgroundModes] = 0.01 * std::pow(sensitivity[0], 2);
  const Eigen::VectorXf usual = terms.col(0) * usual_.of_mode[0];
  Mix mix = Mix::Unit(0) * usual_.of_mode[0] * typical_gain(frame, {usual.data(), frame.size()});

  Eigen::Matrix<double, Eigen::Dynamic, kUnknowns + 1> weighted(pixels, kUnknowns + 1);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    // In thresholds. The scale starts wide, so that a strong mode can be reached.
    const Eigen::ArrayXf errors = (seen - terms.lazyProduct(mix.cast<float>().eval())).array() * sensitivity;
    std::vector<float> sizes;
    for (Index pixel = 0; pixel < pixels; pixel += 8) sizes.push_back(std::abs(errors[pixel]));
    const float scale = greater(iteration == 0 ? 2.0F : 0.75F, 3 * quantile_in_place(sizes, 0.5));
    const Eigen::ArrayXf closeness = (1 + errors.square() * (1 / (scale * scale))).inverse();

    for (int i = 0; i < kUnknowns; ++i)
      weighted.col(i) = (terms.col(i).array() * sensitivity * closeness).cast<double>();
    weighted.col(kUnknowns) = (errors * closeness).cast<double>();
    Eigen::Matrix<double, kUnknowns, kUnknowns> normal = (prior + 1e-6 * Mix::Unit(0)).asDiagonal();
    Mix pull = -prior.cwiseProduct(mix);
    for (int i = 0; i < kUnknowns; ++i) {
      for (int j = 0; j <= i; ++j) normal(i, j) += weighted.col(i).dot(weighted.col(j));
      pull[i] += weighted.col(i).dot(weighted.col(kUnknowns));
    }
    mix += normal.ldlt().solve(pull);
  }
  Lighting lighting{{}, static_cast<float>(mix[kBackgroundModes])};
  for (int i = 0; i < kBackgroundModes; ++i) lighting.of_mode[i] = static_cast<float>(mix[i]);
  return lighting;
}

}  // namespace rpca
