// A sparse scan proposes places. A dense one around each place, upright and tilted, counts the votes for a
// face there, and the mean of those votes aligns it.

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "host/faces/opencv/operations.hpp"

namespace rpca::faces {
namespace {

/// Takes a point of the frame to the image.
cv::Matx23d frame_to_image(const FacePose& face, const FaceFrame& frame) {
  const double cosine = face.size / frame.face.size * std::cos(face.angle);
  const double sine = face.size / frame.face.size * std::sin(face.angle);
  return {cosine, -sine,  face.x - cosine * frame.face.x + sine * frame.face.y,
          sine,   cosine, face.y - sine * frame.face.x - cosine * frame.face.y};
}

cv::Mat shrunk(const cv::Mat& image, double factor) {
  cv::Mat small;
  cv::resize(image, small,
             {std::max(cvRound(image.cols / factor), 1), std::max(cvRound(image.rows / factor), 1)}, 0, 0,
             factor > 1 ? cv::INTER_AREA : cv::INTER_LINEAR);
  return small;
}

/// The cascade steps by two pixels up to twice its window and by one above, so scanning octave by octave
/// saves most of the windows.
std::vector<FacePose> propose(const Cascade& cascade, const cv::Mat& image, double least_size) {
  const int window = cascade.window();
  std::vector<FacePose> places;
  for (cv::Mat level = shrunk(image, least_size / window);; level = shrunk(level, 2)) {
    // A face may reach past the edge, as it does in a crop.
    const int side = std::min(level.cols, level.rows);
    const bool is_last = side < 4 * window;
    const int margin = is_last ? side / 4 : window / 5;
    cv::Mat padded;
    cv::copyMakeBorder(level, padded, margin, margin, margin, margin, cv::BORDER_REPLICATE);
    const std::vector<cv::Rect> hits =
        cascade.detect(padded, is_last ? 1.1 : 1.15, window, is_last ? padded.cols : 2 * window - 1);
    const double step_x = 1.0 * image.cols / level.cols;
    const double step_y = 1.0 * image.rows / level.rows;
    for (const cv::Rect& hit : hits) {
      places.push_back({(hit.x + hit.width / 2.0 - margin) * step_x - 0.5,
                        (hit.y + hit.height / 2.0 - margin) * step_y - 0.5, hit.width * step_x, 0, 1});
    }
    if (is_last) return places;
  }
}

/// Moves a mean of votes by one more.
void add_vote(FacePose& mean, const FacePose& vote) {
  const double share = 1.0 / ++mean.votes;
  mean.x += share * (vote.x - mean.x);
  mean.y += share * (vote.y - mean.y);
  mean.size += share * (vote.size - mean.size);
  mean.angle += share * (vote.angle - mean.angle);
}

double separation(const FacePose& a, const FacePose& b) { return std::hypot(a.x - b.x, a.y - b.y); }

bool overlap(const FacePose& a, const FacePose& b) {
  return separation(a, b) < 0.5 * std::max(a.size, b.size);
}

std::vector<FacePose> gather(const std::vector<FacePose>& votes) {
  std::vector<FacePose> groups;
  for (const FacePose& vote : votes) {
    const auto group = std::ranges::find_if(groups, [&](const FacePose& other) {
      return separation(vote, other) < 0.25 * other.size && std::abs(std::log(vote.size / other.size)) < 0.4;
    });
    add_vote(group == groups.end() ? groups.emplace_back() : *group, vote);
  }
  return groups;
}

FacePose examine(const Cascade& cascade, const cv::Mat& image, const FacePose& place) {
  // Above twice the window, the cascade tries every pixel.
  const int window = cascade.window();
  const int side = cvRound(3.6 * window);
  const FaceFrame frame{side, side, {(side - 1) / 2.0, (side - 1) / 2.0, 2.4 * window}};
  constexpr double kTilt = 0.2;
  FacePose found;
  for (const double angle : {0.0, kTilt, -kTilt}) {
    const FacePose turned{place.x, place.y, place.size, angle};
    cv::Mat view = cut_face(image, turned, frame);
    // The cascade is not symmetric. Mirroring makes the two tilts equally likely to be found.
    if (angle < 0) cv::flip(view, view, 1);
    const std::vector<cv::Rect> hits = cascade.detect(view, 1.1, 2 * window, 3 * window);
    if (angle == 0 && hits.size() < 2) break;
    for (const cv::Rect& hit : hits) {
      const double x = hit.x + (hit.width - 1) / 2.0;
      const cv::Vec2d at = frame_to_image(turned, frame) *
                           cv::Vec3d(angle < 0 ? side - 1 - x : x, hit.y + (hit.height - 1) / 2.0, 1);
      add_vote(found, {at[0], at[1], hit.width * place.size / frame.face.size, angle});
    }
  }
  return found;
}

}  // namespace

cv::Mat cut_face(const cv::Mat& image, const FacePose& face, const FaceFrame& frame) {
  // Only the part that the frame can reach is copied, and shrunk first if the face is large.
  const double step = face.size / frame.face.size;
  const int reach = cvCeil(step * 0.8 * std::max(frame.width, frame.height)) + 2;
  const cv::Point centre(std::clamp(cvRound(face.x), 0, image.cols - 1),
                         std::clamp(cvRound(face.y), 0, image.rows - 1));
  const cv::Rect part =
      cv::Rect(centre.x - reach, centre.y - reach, 2 * reach, 2 * reach) & cv::Rect({}, image.size());
  const double factor = step > 3 ? std::floor(step / 1.5) : 1;
  cv::Mat source = shrunk(image(part), factor);
  if (const double rest = step / factor; rest > 1.2)
    cv::GaussianBlur(source, source, {}, 0.45 * std::sqrt(rest * rest - 1));

  const double scale_x = 1.0 * source.cols / part.width;
  const double scale_y = 1.0 * source.rows / part.height;
  cv::Matx23d map = frame_to_image(face, frame);
  map(0, 2) += 0.5 - part.x;
  map(1, 2) += 0.5 - part.y;
  map = cv::Matx22d(scale_x, 0, 0, scale_y) * map - cv::Matx23d(0, 0, 0.5, 0, 0, 0.5);
  cv::Mat result;
  cv::warpAffine(source, result, map, {frame.width, frame.height}, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                 cv::BORDER_REPLICATE);
  return result;
}

std::vector<FacePose> find_faces(const Cascade& cascade, const cv::Mat& image, double least_size) {
  std::vector<FacePose> places = gather(propose(cascade, image, least_size));
  std::ranges::stable_sort(places, std::greater<>(), &FacePose::votes);
  std::vector<FacePose> examined;
  for (const FacePose& place : places) {
    const auto is_taken = [&](const FacePose& face) {
      return face.votes >= kSureVotes && overlap(face, place);
    };
    if (std::ranges::any_of(examined, is_taken)) continue;
    FacePose face = examine(cascade, image, place);
    // A place that was off the mark sees only a part of the votes.
    if (face.votes > 0 &&
        (separation(face, place) > 0.07 * place.size || std::abs(face.size / place.size - 1) > 0.08)) {
      face = examine(cascade, image, face);
    }
    if (face.votes > 0) examined.push_back(face);
  }
  std::ranges::stable_sort(examined, std::greater<>(), &FacePose::votes);
  std::vector<FacePose> faces;
  for (const FacePose& face : examined) {
    if (std::ranges::none_of(faces, [&](const FacePose& other) { return overlap(face, other); }))
      faces.push_back(face);
  }
  return faces;
}

}  // namespace rpca::faces
