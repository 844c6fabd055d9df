#include "host/faces/face_model.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/thread_pool.hpp"

namespace rpca {
namespace {

/// The distance from the nearest flat picture.
double contrast_of(std::span<const float> features) {
  const double mean =
      std::accumulate(features.begin(), features.end(), 0.0) / static_cast<double>(features.size());
  double squares = 0;
  for (const float feature : features) squares += (feature - mean) * (feature - mean);
  return std::sqrt(squares);
}

}  // namespace

void FaceGallery::add(const std::string& name, const GrayImage& face) {
  people.push_back(std::ranges::find(names, name) - names.begin());
  if (people.back() == std::ssize(names)) names.push_back(name);
  pixels.insert(pixels.end(), face.pixels.begin(), face.pixels.end());
}

TrainedFaces train_faces(Device& device, const FaceVision& vision, FaceGallery gallery, int threads,
                         const Progress& progress) {
  const FaceFrame frame = frame_of(gallery.method);
  const Index pixels = Index{frame.width} * frame.height;
  LabelledFaces faces{gallery.method == FaceMethod::kDiscriminant
                          ? ExampleShape{kDescriptionLength}
                          : ExampleShape{pixels, frame.width, frame.height, 255},
                      {},
                      gallery.people};
  faces.features.resize(faces.count() * faces.shape.features);
  ThreadPool(threads).run(faces.count(), [&](Index index) {
    const auto face = gallery.pixels.begin() + index * pixels;
    std::ranges::copy(
        face_features(vision, {frame.width, frame.height, {face, face + pixels}}, gallery.method),
        faces.features.begin() + index * faces.shape.features);
  });
  if (!faces_differ(faces)) throw InputError("a model needs at least two different faces: add images");
  auto [space, calibration] = fit_and_calibrate(device, faces, gallery.method, gallery.components, progress);
  return {{std::move(gallery), std::move(space), calibration.thresholds}, calibration};
}

FaceCandidates look_for_faces(const FaceVision& vision, const GrayImage& image, FaceMethod method,
                              double least_size) {
  FaceCandidates candidates{sight_faces(vision, image, method, least_size)};
  for (const FaceSighting& sighting : candidates.sightings) {
    const std::vector<float> features = face_features(vision, sighting.face, method);
    candidates.features.insert(candidates.features.end(), features.begin(), features.end());
  }
  return candidates;
}

std::vector<Identity> identify_faces(Projector& projector, const FaceModel& model,
                                     const FaceCandidates& candidates) {
  const ExampleShape& shape = model.space.pca.shape;
  const Index count = std::ssize(candidates.sightings);
  const std::vector<FaceMatch> matches =
      match_faces(model.space, projector.project(ArrayExamples(candidates.features.data(), count, shape)));
  std::vector<Identity> identities;
  for (Index at = 0; at < count; ++at) {
    const FaceSighting& sighting = candidates.sightings[at];
    const FaceMatch& match = matches[at];
    const bool is_whole_image = sighting.evidence == FaceSighting::Evidence::kNone;
    if (is_whole_image && !identities.empty()) break;
    // A blank picture lies near any face space of pixels, but nearer still to a flat one.
    const double contrast =
        contrast_of(std::span(candidates.features).subspan(at * shape.features, shape.features));
    const bool is_face =
        sighting.evidence == FaceSighting::Evidence::kSure ||
        (match.residual <= model.thresholds.residual &&
         (model.space.method == FaceMethod::kDiscriminant || match.residual < 0.5 * contrast));
    if (is_face) {
      identities.push_back({sighting.box,
                            match.distance <= model.thresholds.distance ? Verdict::kKnown : Verdict::kUnknown,
                            match});
    } else if (is_whole_image) {
      identities.push_back({sighting.box, Verdict::kNotFace, match});
    }
  }
  return identities;
}

}  // namespace rpca
