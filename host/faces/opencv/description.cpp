// Saved models hold these features, so a change to any number here needs a new method beside this one.

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <span>

#include "host/faces/opencv/operations.hpp"

namespace rpca::faces {
namespace {

constexpr std::array kWavelengths = {3.2, 6.0};
constexpr int kDirections = 6;
constexpr int kCell = 4;

cv::Mat blurred(const cv::Mat& image) {
  static const cv::Mat bell = cv::getGaussianKernel(33, 4, CV_32F);
  cv::Mat result;
  cv::sepFilter2D(image, result, -1, bell, bell);
  return result;
}

/// Light multiplies, and varies slowly: the logarithm less its local mean is free of it. Dividing by the
/// local contrast then evens out what a camera's curve and shadows leave.
cv::Mat evenly_lit(const cv::Mat& face) {
  constexpr double kBlackLevel = 10;
  constexpr double kLeastContrast = 0.05;
  cv::Mat detail;
  face.convertTo(detail, CV_32F, 1, kBlackLevel);
  cv::log(detail, detail);
  detail -= blurred(detail);
  cv::Mat contrast;
  cv::sqrt(blurred(detail.mul(detail)) + kLeastContrast * kLeastContrast, contrast);
  return detail / contrast;
}

/// A bell of sum 1, times a cosine and times a sine.
struct WaveTaps {
  WaveTaps(double sigma, double frequency) {
    const int radius = static_cast<int>(2.2 * sigma);
    double total = 0;
    for (int at = -radius; at <= radius; ++at) total += std::exp(-at * at / (2 * sigma * sigma));
    for (int at = -radius; at <= radius; ++at) {
      const double bell = std::exp(-at * at / (2 * sigma * sigma)) / total;
      cosine.push_back(static_cast<float>(bell * std::cos(frequency * at)));
      sine.push_back(static_cast<float>(bell * std::sin(frequency * at)));
    }
  }
  float response_to_flat() const { return std::reduce(cosine.begin(), cosine.end()); }

  std::vector<float> cosine;
  std::vector<float> sine;
};

/// Applies taps that lie `step` elements apart, wherever they all fit. An image is taken as one long line.
std::vector<float> filtered(std::span<const float> line, const std::vector<float>& taps, std::size_t step) {
  std::vector<float> result(line.size() - (taps.size() - 1) * step);
  for (std::size_t tap = 0; tap < taps.size(); ++tap) {
    const float weight = taps[tap];
    for (std::size_t at = 0; at < result.size(); ++at) result[at] += weight * line[at + tap * step];
  }
  return result;
}

/// The root of the magnitude under a Gabor filter that gives 0 on a flat image, for each direction. The
/// filter is a wave across times a wave down, so it is applied along one axis at a time.
std::array<cv::Mat, kDirections> wave_strengths(const cv::Mat& image, double wavelength) {
  const double sigma = wavelength / 2;
  const std::vector<float> bell = WaveTaps(sigma, 0).cosine;
  const int radius = static_cast<int>(bell.size() / 2);
  cv::Mat padded;
  cv::copyMakeBorder(image, padded, radius, radius, radius, radius, cv::BORDER_REFLECT_101);
  const std::span<const float> line(padded.ptr<float>(), padded.total());
  const std::vector<float> level = filtered(filtered(line, bell, 1), bell, padded.cols);

  std::array<cv::Mat, kDirections> strengths;
  for (int direction = 0; direction <= kDirections / 2; ++direction) {
    const std::complex<double> wave =
        std::polar(2 * std::numbers::pi / wavelength, direction * std::numbers::pi / kDirections);
    const WaveTaps across(sigma, wave.real());
    const WaveTaps down(sigma, wave.imag());
    const std::vector<float> even = filtered(line, across.cosine, 1);
    const std::vector<float> odd = filtered(line, across.sine, 1);
    const std::vector<float> even_even = filtered(even, down.cosine, padded.cols);
    const std::vector<float> even_odd = filtered(even, down.sine, padded.cols);
    const std::vector<float> odd_even = filtered(odd, down.cosine, padded.cols);
    const std::vector<float> odd_odd = filtered(odd, down.sine, padded.cols);
    const float flat = across.response_to_flat() * down.response_to_flat();
    const auto strength = [&](float sign_across) {
      std::vector<float> roots(level.size());
      for (std::size_t at = 0; at < roots.size(); ++at) {
        const float real = even_even[at] - sign_across * odd_odd[at] - flat * level[at];
        const float imaginary = even_odd[at] + sign_across * odd_even[at];
        roots[at] = std::sqrt(std::sqrt(real * real + imaginary * imaginary));
      }
      return cv::Mat(image.size(), CV_32F, roots.data(), padded.step).clone();
    };
    strengths[direction] = strength(1);
    if (direction % (kDirections / 2) != 0) strengths[kDirections - direction] = strength(-1);
  }
  return strengths;
}

/// Each row averages the pixels around one cell's centre.
cv::Mat pooling(int length) {
  cv::Mat weights(length / kCell, length, CV_32F);
  for (int cell = 0; cell < weights.rows; ++cell) {
    for (int at = 0; at < length; ++at) {
      const double distance = (at + 0.5) / kCell - (cell + 0.5);
      weights.at<float>(cell, at) = static_cast<float>(std::exp(-distance * distance / (2 * 0.4 * 0.4)));
    }
    weights.row(cell) /= cv::sum(weights.row(cell))[0];
  }
  return weights;
}

/// Scales the waves of each cell to about the same length, and all of them together to length 1.
void normalise_cells(std::vector<cv::Mat>& waves) {
  cv::Mat lengths = cv::Mat::zeros(waves[0].size(), CV_32F);
  for (const cv::Mat& wave : waves) cv::accumulateSquare(wave, lengths);
  cv::sqrt(lengths, lengths);
  // The last term keeps the rounding errors of a flat image from being blown up.
  const cv::Mat divisors = lengths + (0.1 * cv::mean(lengths)[0] + 1e-3);
  const double total = std::max(cv::norm(lengths / divisors), 1.0);
  for (cv::Mat& wave : waves) wave = wave / divisors / total;
}

}  // namespace

std::vector<float> describe_face(const cv::Mat& face) {
  const cv::Mat lit = evenly_lit(face);
  const cv::Mat down = pooling(face.rows);
  const cv::Mat across = pooling(face.cols).t();
  std::vector<cv::Mat> waves;
  for (const double wavelength : kWavelengths) {
    for (const cv::Mat& strength : wave_strengths(lit, wavelength))
      waves.emplace_back(down * strength * across);
  }
  normalise_cells(waves);

  std::vector<float> features;
  for (std::size_t wave = 0; wave < waves.size(); ++wave) {
    // A mirror reverses both the cells and the directions.
    const std::size_t direction = wave % kDirections;
    cv::Mat mirrored;
    cv::flip(waves[wave - direction + (kDirections - direction) % kDirections], mirrored, 1);
    const cv::Mat mean = (waves[wave] + mirrored) / 2;
    features.insert(features.end(), mean.begin<float>(), mean.end<float>());
  }
  return features;
}

}  // namespace rpca::faces
