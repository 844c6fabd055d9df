#pragma once

#include <span>
#include <variant>
#include <vector>

#include "host/tracking/geometry.hpp"
#include "kernels/core/device.hpp"
#include "kernels/portable/appearance_kernels.hpp"

namespace rpca {

using GrayFrames = std::variant<FramesView<const std::uint8_t>, FramesView<const std::uint16_t>>;

/// A patch of `columns` x `rows` cells, `pitch` pixels apart.
struct PatchShape {
  Index columns = 0;
  Index rows = 0;
  double pitch = 1;
};

/// A point of the steady view in one frame of a batch.
struct Spot {
  Index frame = 0;
  ImagePoint centre;
};

/// Patches in scratch memory.
struct CutPairs {
  Frames<float> seen;
  Frames<float> behind;

  appearance::PatchPairs operator*() const { return {*seen, *behind}; }
};

/// A batch of frames as a steady camera with a constant exposure would show them, and the backdrop: the same
/// view without movers. The frames and motions must outlive it.
class Footage {
 public:
  /// Measures each frame's exposure against `backdrop`, which must outlive it too.
  Footage(Device& device, GrayFrames frames, std::span<const CameraMotion> motions,
          FramesView<const float> backdrop);

  Device& device() const { return *device_; }
  Index count() const { return std::ssize(motions_); }
  const std::vector<Exposure>& exposures() const { return exposures_; }
  /// The usual deviation of a frame from the backdrop, in gray levels.
  double noise() const { return noise_; }

  /// Device::for_each, with this footage on each task's device.
  void for_each(Index count, const std::function<void(const Footage&, Index)>& task) const;

  /// One pair of patches around each spot. There is at least one.
  CutPairs cut(std::span<const Spot> spots, const PatchShape& shape) const;

 private:
  CutPairs cut(std::span<const Spot> spots, const PatchShape& shape, int taps) const;

  Device* device_;
  GrayFrames frames_;
  std::span<const CameraMotion> motions_;
  FramesView<const float> backdrop_;
  std::vector<Exposure> exposures_;
  double noise_ = 0;
};

/// One patch of a frame as it is, row by row.
std::vector<float> download_patch(Device& device, GrayFrames frames, const Spot& spot,
                                  const PatchShape& shape);

/// Replaces `backdrop` by the median of the frames in the steady view, leaving out each frame's `hidden`
/// regions. It takes the exposure of the first frame.
void estimate_backdrop(Device& device, GrayFrames frames, std::span<const CameraMotion> motions,
                       const std::vector<std::vector<Region>>& hidden, FramesView<float> backdrop);

}  // namespace rpca
