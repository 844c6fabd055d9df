#pragma once

#include "host/separation/probe.hpp"
#include "kernels/portable/background_kernels.hpp"

namespace rpca {

/// Finds the mix of a background's modes that explains a frame, whatever objects are in it.
class LightingFit {
 public:
  LightingFit() = default;
  /// `usual` is the mix of an average frame, and `spread` how far each of its numbers tends to stray.
  LightingFit(const ProbeReadings& modes, const ProbeReadings& sensitivity, const Lighting& usual,
              float spread);

  Lighting operator()(std::span<const float> frame) const;

 private:
  static constexpr int kUnknowns = kBackgroundModes + 1;

  /// A picture for each mode, then one of ones for the offset.
  std::vector<float> terms_;
  std::vector<float> sensitivity_;
  Lighting usual_{};
  float spread_ = 1;
};

/// The median ratio of two pictures.
float typical_gain(std::span<const float> frame, std::span<const float> reference);

}  // namespace rpca
