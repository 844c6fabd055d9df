#include "host/separation/learning.hpp"

#include "host/separation/detection.hpp"
#include "host/separation/ghost_election.hpp"
#include "host/separation/temporal_factors.hpp"
#include "host/video/read_ahead.hpp"
#include "host/vision/blobs.hpp"
#include "host/vision/box_filters.hpp"

namespace rpca {
namespace {

/// Pixels that the temporal factors are learned on: 64 for each anchor.
constexpr Index kFactorPixels = 4096;

/// Goes from a median plate, through one without resting objects, to modes fitted around all objects.
template <class T>
class Learner {
 public:
  Learner(Device& device, const Planes<const T>& anchors, FramesView<const AnchorSet> shown,
          const Probe& probe, const LearningSettings& settings)
      : device_(device),
        anchors_(anchors),
        shown_(shown),
        probe_(probe),
        settings_(settings),
        readings_(probe.read(device, anchors.luma)),
        sets_(device.frames<AnchorSet>(shown.width(), shown.height(), 1)),
        lighting_on_device_(device.buffer<Lighting>(anchors.count())),
        model_{settings.levels} {
    for (int plane = 0; plane < anchors.plane_count(); ++plane) {
      const auto pictures = [&](Index count) {
        Frames<float> made =
            device.frames<float>(plane_of(anchors, plane).width(), plane_of(anchors, plane).height(), count);
        device.clear(made->matrix());
        return made;
      };
      model_.planes.push_back({pictures(kBackgroundModes), pictures(1)});
      plates_.push_back(pictures(1));
      variances_.push_back(pictures(1));
    }
  }

  LearnedBackground learn() {
    device_.copy(shown_.matrix(), sets_->matrix());
    device_.upload(std::vector<Lighting>(anchors_.count(), {{1}}), *lighting_on_device_);
    take_median(false);
    assume_even_noise();
    remove_resting_objects();
    take_median(true);
    set_sensitivity();
    use_lighting({{1}}, 1);
    // The second round sees the objects that the first one's wrong light or noise hid.
    fit_modes();
    const SolverSummary solver = fit_modes();
    return {std::move(model_), solver};
  }

 private:
  AnchorSets sets_for(int plane) const { return {*sets_, plane == 0 ? 1 : 2}; }

  void take_median(bool with_noise) {
    for (int plane = 0; plane < model_.plane_count(); ++plane) {
      device_.launch(MedianPlate<T>{plane_of(anchors_, plane), sets_for(plane), *lighting_on_device_,
                                    plane == 0, model_.levels.neutral(plane), *plates_[plane],
                                    with_noise ? *variances_[plane] : FramesView<float>()});
      device_.copy(plates_[plane]->matrix(), model_.planes[plane].modes->range(0, 1).matrix());
    }
  }

  void set_sensitivity() {
    const SampleLevels& levels = model_.levels;
    for (int plane = 0; plane < model_.plane_count(); ++plane) {
      // Chroma is smoother than luma, and its two planes add up.
      const bool is_luma = plane == 0;
      device_.launch(NoiseToSensitivity{*variances_[plane], *plates_[plane], is_luma ? least_variance_ : 0,
                                        levels.noise_floor * (is_luma ? 1 : 0.5F), is_luma ? 0.02F : 0,
                                        levels.black, levels.threshold * (is_luma ? 1 : 1.9F),
                                        *model_.planes[plane].sensitivity});
    }
  }

  void use_lighting(const Lighting& usual, float spread) {
    const BackgroundModel::Plane& luma = model_.planes[0];
    model_.fit_lighting = LightingFit(probe_.read(device_, *luma.modes),
                                      probe_.read(device_, *luma.sensitivity), usual, spread);
    lighting_ = fit_lighting(device_, model_, readings_);
    device_.upload(lighting_, *lighting_on_device_);
  }

  /// A resting object would pass for noise of its own pixels, so at first one level serves for all.
  void assume_even_noise() {
    set_sensitivity();
    use_lighting({{1}}, 1);
    const ProbeReadings plate = probe_.read(device_, *plates_[0]);
    std::vector<float> errors;
    for (Index anchor = 0; anchor < anchors_.count(); ++anchor) {
      for (Index pixel = 0; pixel < plate.pixels; ++pixel) {
        const float expected = plate.values[pixel] * lighting_[anchor].of_mode[0] + lighting_[anchor].offset;
        errors.push_back(std::abs(readings_.of(anchor)[pixel] - expected));
      }
    }
    typical_noise_ = static_cast<float>(kDeviationsPerMedian * quantile_in_place(errors, 0.5));
    least_variance_ = typical_noise_ * typical_noise_;
    set_sensitivity();
    // Later it only guards the estimates that rest on few anchors.
    least_variance_ *= lesser(8 / static_cast<float>(anchors_.count()), 1.0F);
  }

  /// Calls visit(first anchor, masks of objects) for each batch.
  template <class Visit>
  void for_each_mask(const Visit& visit) const {
    for (const FrameRange batch : batches_of(settings_.batch, anchors_.count())) {
      const Planes<const T> frames = anchors_.range(batch.first, batch.count);
      const ScratchPlanes<T> background(device_, frames);
      const Frames<std::uint8_t> masks = scratch_mask(device_, frames.luma);
      detect_objects<T>(device_, model_, std::span(lighting_).subspan(batch.first, batch.count), frames, {},
                        *background, *masks);
      fill_holes(device_, *masks, usual_max_hole(masks->matrix().rows()));
      visit(batch.first, *masks);
    }
  }

  void remove_resting_objects() {
    const float tolerance = 1.5F * std::hypot(typical_noise_, model_.levels.noise_floor / 3);
    GhostElection<T> election(device_, anchors_.luma, *plates_[0], *lighting_on_device_, tolerance);
    for_each_mask([&](Index first, FramesView<std::uint8_t> masks) {
      for (Index k = 0; k < masks.count(); ++k) election.hear(first + k, masks.range(k, 1));
    });
    election.conclude(*sets_);
  }

  SolverSummary fit_modes() {
    device_.copy(shown_.matrix(), sets_->matrix());
    for_each_mask([&](Index first, FramesView<std::uint8_t> masks) {
      const Frames<std::uint8_t> widened = scratch_mask(device_, masks);
      dilate(device_, masks, 2, *widened);
      device_.launch(DropAnchors{*widened, first, 255, *sets_});
    });

    const Probe sample(device_, sets_->matrix().rows(), kFactorPixels);
    const TemporalFactors factors = find_temporal_factors(device_, sample.read(device_, anchors_.luma),
                                                          sample.gather(device_, *sets_), settings_.solver);
    const auto count = static_cast<float>(anchors_.count());
    Lighting usual{};
    for (const Lighting& anchor : factors.of_anchor) usual.of_mode[0] += anchor.of_mode[0] / count;
    device_.upload(factors.of_anchor, *lighting_on_device_);
    for (int plane = 0; plane < model_.plane_count(); ++plane) {
      device_.launch(FitModes<T>{plane_of(anchors_, plane), sets_for(plane), *lighting_on_device_,
                                 1 / usual.of_mode[0], factors.rank, model_.levels.neutral(plane),
                                 *plates_[plane], *model_.planes[plane].modes, *variances_[plane]});
    }
    set_sensitivity();
    use_lighting(usual, 1 / std::sqrt(count));
    return factors.solver;
  }

  Device& device_;
  Planes<const T> anchors_;
  FramesView<const AnchorSet> shown_;
  const Probe& probe_;
  const LearningSettings& settings_;
  ProbeReadings readings_;
  /// The anchors that are taken to show the background at each pixel.
  Frames<AnchorSet> sets_;
  std::vector<Frames<float>> plates_;
  std::vector<Frames<float>> variances_;
  std::vector<Lighting> lighting_;
  Buffer<Lighting> lighting_on_device_;
  float typical_noise_ = 0;
  float least_variance_ = 0;
  BackgroundModel model_;
};

}  // namespace

template <class T>
LearnedBackground learn_background(Device& device, const Planes<const T>& anchors,
                                   FramesView<const AnchorSet> shown, const Probe& probe,
                                   const LearningSettings& settings) {
  require(anchors.count() > 0 && anchors.count() <= kMostAnchors, "between 1 and 64 anchors");
  return Learner<T>(device, anchors, shown, probe, settings).learn();
}

template LearnedBackground learn_background(Device&, const Planes<const std::uint8_t>&,
                                            FramesView<const AnchorSet>, const Probe&,
                                            const LearningSettings&);
template LearnedBackground learn_background(Device&, const Planes<const std::uint16_t>&,
                                            FramesView<const AnchorSet>, const Probe&,
                                            const LearningSettings&);

}  // namespace rpca
