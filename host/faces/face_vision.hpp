#pragma once

// The seam between this library and its module, which alone links OpenCV.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace rpca {

struct GrayImage {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;
};

struct FacePose {
  /// The centre and side of a square that reaches from the brow to the chin.
  double x = 0;
  double y = 0;
  double size = 0;
  /// Clockwise, in radians.
  double angle = 0;
  /// How many of the detector's windows found it.
  int votes = 0;
};

/// A face gets about 90 votes, and a pattern that only resembles one seldom 20.
inline constexpr int kSureVotes = 25;

/// The size of an aligned picture of a face, and where the face lies in it.
struct FaceFrame {
  int width;
  int height;
  FacePose face;
};

struct FaceBox {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
};

/// The frame that `FaceVision::describe` takes, and the length of its result. Saved models depend on both.
inline constexpr FaceFrame kDescribedFrame{44, 52, {21.5, 26.94, 48}};
inline constexpr int kDescriptionLength = 12 * 11 * 13;

/// Several threads may use it at once.
class FaceVision {
 public:
  virtual ~FaceVision() = default;

  /// The frontal faces of at least `least_size` pixels, those with the most votes first. None overlap.
  virtual std::vector<FacePose> find(const GrayImage& image, double least_size) const = 0;
  /// Turns and scales a face into a frame. Edge pixels repeat beyond the image.
  virtual GrayImage cut(const GrayImage& image, const FacePose& face, const FaceFrame& frame) const = 0;
  virtual GrayImage resized(const GrayImage& image, const FaceFrame& frame) const = 0;
  /// The strength of Gabor waves across a face whose lighting has been evened out, averaged with those of its
  /// mirror image.
  virtual std::vector<float> describe(const GrayImage& face) const = 0;
  virtual void annotate(GrayImage& image, const FaceBox& box, const std::string& text) const = 0;
};

/// Loads the module on the first call. An empty `cascade` stands for OpenCV's frontal one.
std::unique_ptr<FaceVision> open_face_vision(const std::filesystem::path& cascade = {});

}  // namespace rpca

/// Null if the file is no cascade.
extern "C" __attribute__((visibility("default"))) rpca::FaceVision* rpca_face_vision(const char* cascade);
