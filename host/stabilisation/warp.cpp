#include "host/stabilisation/warp.hpp"

#include "host/vision/same_shape.hpp"
#include "kernels/portable/warp.hpp"

namespace rpca {
namespace {

enum class Target { kSteady, kInput };

SourceMap source_map(const CameraMotion& motion, Target target, PlaneKind plane) {
  Affine map = target == Target::kSteady ? motion.steady_to_input : motion.steady_to_input.inverse();
  if (plane == PlaneKind::kChroma) {
    const ImagePoint first = map({0.5, 0.5});
    map = map.taking({0, 0}, {(first.x - 0.5) / 2, (first.y - 0.5) / 2});
  }
  const auto fixed = [](double value) { return Index{std::llround(value * SourceMap::kOne)}; };
  return {fixed(map.xx), fixed(map.xy), fixed(map.x0), fixed(map.yx), fixed(map.yy), fixed(map.y0)};
}

template <class T>
void run(Device& device, std::span<const CameraMotion> motions, Target target, PlaneKind plane,
         WarpPixels<T> job) {
  require_same_shape(job.from, job.to);
  if (job.covered.count() > 0) require_same_shape(job.covered, job.to);
  if (job.to.count() == 0) return;
  std::vector<SourceMap> maps;
  for (const CameraMotion& motion : motions) maps.push_back(source_map(motion, target, plane));
  const auto device_maps = device.buffer<SourceMap>(job.to.count(), kScratch);
  device.upload(maps, *device_maps);
  job.maps = *device_maps;
  device.launch(Warp<T>{job});
}

}  // namespace

template <class T>
void warp_to_steady(Device& device, FramesView<const T> frames, std::span<const CameraMotion> motions,
                    PlaneKind plane, FramesView<T> steady, FramesView<std::uint8_t> covered) {
  run<T>(device, motions, Target::kSteady, plane, {frames, {}, steady, covered});
}

template <class T>
void warp_to_input(Device& device, FramesView<const T> steady, std::span<const CameraMotion> motions,
                   PlaneKind plane, FramesView<T> frames) {
  run<T>(device, motions, Target::kInput, plane, {steady, {}, frames, {}});
}

using std::uint16_t;
using std::uint8_t;
template void warp_to_steady(Device&, FramesView<const uint8_t>, std::span<const CameraMotion>, PlaneKind,
                             FramesView<uint8_t>, FramesView<uint8_t>);
template void warp_to_steady(Device&, FramesView<const uint16_t>, std::span<const CameraMotion>, PlaneKind,
                             FramesView<uint16_t>, FramesView<uint8_t>);
template void warp_to_input(Device&, FramesView<const uint8_t>, std::span<const CameraMotion>, PlaneKind,
                            FramesView<uint8_t>);
template void warp_to_input(Device&, FramesView<const uint16_t>, std::span<const CameraMotion>, PlaneKind,
                            FramesView<uint16_t>);

}  // namespace rpca
