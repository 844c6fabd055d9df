#include "host/vision/threshold.hpp"

#include "host/vision/same_shape.hpp"
#include "kernels/portable/threshold.hpp"

namespace rpca {

template <class T>
std::vector<int> otsu_per_frame(Device& device, FramesView<const T> frames) {
  // A 16-bit histogram takes half a megabyte.
  constexpr Index kFramesPerPart = (Index{32} << 20) / (kLevels<T> * kBytes<LevelCount>);
  const auto thresholds = device.buffer<int>(frames.count(), kScratch);
  for (Index first = 0; first < frames.count(); first += kFramesPerPart) {
    const Index count = lesser(kFramesPerPart, frames.count() - first);
    const auto histograms = device.matrix<LevelCount>(kLevels<T>, count, kScratch);
    device.clear(*histograms);
    device.launch(CountLevels<T>{frames.range(first, count).matrix(), *histograms});
    device.launch(SplitHistograms{*histograms, thresholds->part(first, count)});
  }
  return device.download(*thresholds);
}

template <class T>
void mask_above(Device& device, FramesView<const T> frames, const std::vector<int>& thresholds,
                FramesView<std::uint8_t> masks) {
  require_same_shape(frames, masks);
  const auto levels = device.buffer<int>(frames.count(), kScratch);
  device.upload(thresholds, *levels);
  device.launch(MaskAbove<T>{frames.matrix(), *levels, masks.matrix()});
}

template std::vector<int> otsu_per_frame(Device&, FramesView<const std::uint8_t>);
template std::vector<int> otsu_per_frame(Device&, FramesView<const std::uint16_t>);
template void mask_above(Device&, FramesView<const std::uint8_t>, const std::vector<int>&,
                         FramesView<std::uint8_t>);
template void mask_above(Device&, FramesView<const std::uint16_t>, const std::vector<int>&,
                         FramesView<std::uint8_t>);

}  // namespace rpca
