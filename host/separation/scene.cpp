#include "host/separation/scene.hpp"

#include "host/separation/detection.hpp"
#include "host/stabilisation/camera_survey.hpp"
#include "host/stabilisation/warp.hpp"
#include "host/video/read_ahead.hpp"
#include "host/vision/threshold.hpp"

namespace rpca {
namespace {

PlaneKind kind_of(int plane) { return plane == 0 ? PlaneKind::kLuma : PlaneKind::kChroma; }

template <class T>
void warp_all_to_steady(Device& device, const Planes<const T>& frames, std::span<const CameraMotion> motions,
                        const Planes<T>& steady, FramesView<std::uint8_t> covered) {
  for (int plane = 0; plane < frames.plane_count(); ++plane) {
    warp_to_steady<T>(device, plane_of(frames, plane), motions, kind_of(plane), plane_of(steady, plane),
                      plane == 0 ? covered : FramesView<std::uint8_t>());
  }
}

}  // namespace

template <class T>
Scene<T>::Scene(Device& device, const Planes<T>& anchors, const Probe& probe, std::optional<bool> stabilise,
                const LearningSettings& settings)
    : probe_(probe) {
  const Frames<AnchorSet> shown = device.frames<AnchorSet>(anchors.luma.width(), anchors.luma.height(), 1);
  device.launch(Fill<AnchorSet>{shown->matrix(), ~AnchorSet{0}});
  if (stabilise.value_or(true)) {
    CameraSurvey survey = survey_camera<T>(device, anchors.luma);
    if (stabilise.value_or(survey.camera_moves)) {
      reference_ = std::move(survey.reference);
      steady_anchors(device, anchors, settings.batch, *shown);
    }
  }
  learned_ = learn_background<T>(device, anchors, *shown, probe, settings);
}

template <class T>
void Scene<T>::steady_anchors(Device& device, const Planes<T>& anchors, Index batch,
                              FramesView<AnchorSet> shown) const {
  for (const FrameRange part : batches_of(batch, anchors.count())) {
    const Planes<T> frames = anchors.range(part.first, part.count);
    const ScratchPlanes<T> steady(device, frames);
    const Frames<std::uint8_t> covered = scratch_mask(device, frames.luma);
    warp_all_to_steady<T>(device, frames, find_motions(device, frames), *steady, *covered);
    device.launch(DropAnchors{*covered, part.first, 0, shown});
    for (int plane = 0; plane < frames.plane_count(); ++plane) {
      device.copy(plane_of(*steady, plane).matrix(), plane_of(frames, plane).matrix());
    }
  }
}

template <class T>
std::vector<CameraMotion> Scene<T>::find_motions(Device& device, const Planes<const T>& frames) const {
  return reference_ ? reference_->estimate<T>(device, frames.luma)
                    : std::vector<CameraMotion>(frames.count());
}

template <class T>
void Scene<T>::detect(Device& device, const Planes<const T>& steady, FramesView<const std::uint8_t> covered,
                      const Planes<T>& background, FramesView<std::uint8_t> masks) const {
  const BackgroundModel& model = learned_.model;
  detect_objects<T>(device, model, fit_lighting(device, model, probe_.read(device, steady.luma)), steady,
                    covered, background, masks);
}

template <class T>
void Scene<T>::separate(Device& device, const Planes<const T>& frames, std::span<const CameraMotion> motions,
                        const Planes<T>& background, FramesView<std::uint8_t> masks) const {
  const bool wants_background = background.count() > 0;
  if (!reference_ && wants_background) return detect(device, frames, {}, background, masks);
  const ScratchPlanes<T> own_background(device, frames);
  if (!reference_) return detect(device, frames, {}, *own_background, masks);

  const ScratchPlanes<T> steady(device, frames);
  const Frames<std::uint8_t> covered = scratch_mask(device, masks);
  const Frames<std::uint8_t> steady_masks = scratch_mask(device, masks);
  warp_all_to_steady<T>(device, frames, motions, *steady, *covered);
  detect(device, *steady, *covered, *own_background, *steady_masks);
  for_each_few(device, masks, [&](Device& own, Index first, Index count) {
    // Warped as a picture, a mask goes on past the edge of the steady view, as its objects do.
    const Frames<std::uint8_t> warped = scratch_mask(own, masks.range(first, count));
    warp_to_input<std::uint8_t>(own, steady_masks->range(first, count), motions.subspan(first, count),
                                PlaneKind::kLuma, *warped);
    mask_above<std::uint8_t>(own, *warped, std::vector<int>(count, 127), masks.range(first, count));
  });
  for (int plane = 0; wants_background && plane < learned_.model.plane_count(); ++plane) {
    warp_to_input<T>(device, plane_of(*own_background, plane), motions, kind_of(plane),
                     plane_of(background, plane));
  }
}

template class Scene<std::uint8_t>;
template class Scene<std::uint16_t>;

}  // namespace rpca
