#include "host/faces/sighting.hpp"

#include <algorithm>
#include <cmath>

namespace rpca {
namespace {

constexpr int kWeakVotes = 5;

/// Where the face of a portrait crop usually lies.
FacePose usual_pose(int width, int height) {
  return {(width - 1) / 2.0, 0.55 * height, std::min(0.98 * width, 0.85 * height)};
}

FaceBox box_within(const GrayImage& image, const FacePose& face) {
  const auto edge = [&](double centre, double side, int limit) {
    return std::clamp(static_cast<int>(std::lround(centre + 0.5 + side * face.size / 2)), 0, limit);
  };
  const int left = edge(face.x, -1, image.width);
  const int top = edge(face.y, -1, image.height);
  return {left, top, edge(face.x, 1, image.width) - left, edge(face.y, 1, image.height) - top};
}

}  // namespace

FaceFrame frame_of(FaceMethod method) {
  return method == FaceMethod::kDiscriminant ? kDescribedFrame : FaceFrame{92, 112, usual_pose(92, 112)};
}

std::vector<FaceSighting> sight_faces(const FaceVision& vision, const GrayImage& image, FaceMethod method,
                                      double least_size) {
  const FaceFrame frame = frame_of(method);
  const auto sight = [&](FaceSighting::Evidence evidence, const FacePose& face, const FaceBox& box) {
    const bool is_crop = face.size > 0.65 * image.width && face.size > 0.5 * image.height;
    // Plain eigenfaces trust the alignment of a crop.
    const bool stays_whole = is_crop && method == FaceMethod::kEigenfaces;
    return FaceSighting{evidence, box, is_crop,
                        stays_whole ? vision.resized(image, frame) : vision.cut(image, face, frame)};
  };

  std::vector<FacePose> faces = vision.find(image, least_size);
  const bool is_sure = !faces.empty() && faces.front().votes >= kSureVotes;
  std::erase_if(faces,
                [&](const FacePose& face) { return face.votes < (is_sure ? kSureVotes : kWeakVotes); });
  if (is_sure) std::ranges::stable_sort(faces, std::greater<>(), &FacePose::size);
  std::vector<FaceSighting> sightings;
  sightings.reserve(faces.size() + 1);
  for (const FacePose& face : faces) {
    sightings.push_back(sight(is_sure ? FaceSighting::Evidence::kSure : FaceSighting::Evidence::kWeak, face,
                              box_within(image, face)));
  }
  if (!is_sure) {
    sightings.push_back(sight(FaceSighting::Evidence::kNone, usual_pose(image.width, image.height),
                              {0, 0, image.width, image.height}));
  }
  return sightings;
}

std::vector<float> face_features(const FaceVision& vision, const GrayImage& face, FaceMethod method) {
  if (method == FaceMethod::kDiscriminant) return vision.describe(face);
  return {face.pixels.begin(), face.pixels.end()};
}

}  // namespace rpca
