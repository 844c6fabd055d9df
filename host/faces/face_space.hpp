#pragma once

#include "host/faces/sighting.hpp"
#include "host/models/projector.hpp"

namespace rpca {

/// The features of faces, one after the other, and whose they are.
struct LabelledFaces {
  ExampleShape shape;
  std::vector<float> features;
  std::vector<Index> people;

  Index count() const { return std::ssize(people); }
  ArrayExamples<float> examples() const { return {features.data(), count(), shape, "the faces"}; }
};

/// Eigenfaces, and the enrolled people as points among them.
struct FaceSpace {
  FaceMethod method;
  PcaModel pca;
  /// A symmetric matrix that takes coefficients to the points' coordinates. Empty for the identity.
  std::vector<double> metric;
  /// One after the other: each person's mean, or each face for plain eigenfaces.
  std::vector<double> points;
  std::vector<Index> point_people;

  /// Whether a distance is 1 - the cosine of an angle about the mean face. One person alone is that mean.
  static bool measures_angles(FaceMethod method, Index people) {
    return method == FaceMethod::kDiscriminant && people > 1;
  }
  bool measures_angles() const { return measures_angles(method, std::ssize(point_people)); }
};

/// The faces must not all be the same. `memory` is the bytes that the fit may hold.
FaceSpace fit_face_space(Device& device, const LabelledFaces& faces, FaceMethod method,
                         std::optional<Index> components, Index memory);

struct FaceMatch {
  Index person;
  double distance;
  /// The distance from face space.
  double residual;
};

/// The nearest person to each projected face.
std::vector<FaceMatch> match_faces(const FaceSpace& space, const Projection& faces);

}  // namespace rpca
