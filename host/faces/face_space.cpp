#include "host/faces/face_space.hpp"

#include <cmath>
#include <map>

namespace rpca {
namespace {

constexpr Index kMostFaceModes = 300;

double dot_of(const double* left, const double* right, Index size) {
  return std::transform_reduce(left, left + size, right, 0.0);
}

std::vector<double> through_metric(const FaceSpace& space, const double* coefficients) {
  const Index modes = space.pca.modes();
  std::vector<double> point(coefficients, coefficients + modes);
  for (Index row = 0; row < modes && !space.metric.empty(); ++row) {
    point[row] = dot_of(&space.metric[row * modes], coefficients, modes);
  }
  return point;
}

/// (I + S / ridge)^(-1/2), where S is the scatter of the faces about their people's means. Unlike Fisher's
/// discriminant, it keeps the directions in which the enrolled people agree: that is where strangers show.
std::vector<double> discounting_metric(Device& device, const std::vector<double>& deviations, Index modes,
                                       Index freedom, double total_variance) {
  constexpr double kRidgeShare = 0.3;
  const Index count = std::ssize(deviations) / modes;
  const double scatter = dot_of(deviations.data(), deviations.data(), count * modes);
  if (scatter <= 1e-9 * total_variance) return {};
  const double ridge = kRidgeShare * scatter / static_cast<double>(freedom);
  const PcaModel within = fit_pca(device, {ArrayExamples(deviations.data(), count, {modes})},
                                  {.energy = 1, .method = PcaMethod::kExact});

  std::vector<double> metric(modes * modes);
  for (Index mode = 0; mode < modes; ++mode) metric[mode * modes + mode] = 1;
  for (Index mode = 0; mode < within.modes(); ++mode) {
    const double discount =
        1 - 1 / std::sqrt(1 + within.variances[mode] * static_cast<double>(count - 1) / ridge);
    const float* direction = &within.components[mode * modes];
    for (Index row = 0; row < modes; ++row) {
      for (Index col = 0; col < modes; ++col)
        metric[row * modes + col] -= discount * direction[row] * direction[col];
    }
  }
  return metric;
}

}  // namespace

FaceSpace fit_face_space(Device& device, const LabelledFaces& faces, FaceMethod method,
                         std::optional<Index> components, Index memory) {
  FaceSpace space{method, fit_pca(device, {faces.examples()},
                                  {.components = components.value_or(kMostFaceModes), .memory = memory})};
  std::vector<double> coefficients = Projector(device, space.pca).project(faces.examples()).coefficients;
  if (method == FaceMethod::kEigenfaces) {
    space.points = std::move(coefficients);
    space.point_people = faces.people;
    return space;
  }

  const Index modes = space.pca.modes();
  std::map<Index, std::vector<Index>> faces_of;
  for (Index face = 0; face < faces.count(); ++face) faces_of[faces.people[face]].push_back(face);
  std::vector<double> means;
  for (const auto& [person, own] : faces_of) {
    space.point_people.push_back(person);
    for (Index mode = 0; mode < modes; ++mode) {
      double sum = 0;
      for (const Index face : own) sum += coefficients[face * modes + mode];
      means.push_back(sum / static_cast<double>(own.size()));
      for (const Index face : own) coefficients[face * modes + mode] -= means.back();
    }
  }
  space.metric = discounting_metric(device, coefficients, modes, faces.count() - std::ssize(faces_of),
                                    space.pca.total_variance());
  for (Index first = 0; first < std::ssize(means); first += modes) {
    const std::vector<double> point = through_metric(space, &means[first]);
    space.points.insert(space.points.end(), point.begin(), point.end());
  }
  return space;
}

std::vector<FaceMatch> match_faces(const FaceSpace& space, const Projection& faces) {
  const Index modes = space.pca.modes();
  std::vector<FaceMatch> matches;
  for (Index face = 0; face < std::ssize(faces.residuals); ++face) {
    const double residual = faces.residuals[face];
    const std::vector<double> query = through_metric(space, &faces.coefficients[face * modes]);
    // What no enrolled face has is a sign of a stranger. Plain eigenfaces do not count it.
    const double outside = space.method == FaceMethod::kDiscriminant ? residual * residual : 0;
    const double own_square = dot_of(query.data(), query.data(), modes) + outside;
    FaceMatch best{space.point_people.front(), INFINITY, residual};
    for (Index point = 0; point < std::ssize(space.point_people); ++point) {
      const double* other = &space.points[point * modes];
      const double overlap = dot_of(query.data(), other, modes);
      const double other_square = dot_of(other, other, modes);
      const double distance =
          space.measures_angles()
              ? greater(1 - overlap / greater(std::sqrt(own_square * other_square), 1e-30), 0.0)
              : std::sqrt(greater(own_square - 2 * overlap + other_square, 0.0));
      if (distance < best.distance) best = {space.point_people[point], distance, residual};
    }
    matches.push_back(best);
  }
  return matches;
}

}  // namespace rpca
