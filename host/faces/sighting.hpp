#pragma once

// From an image to the aligned faces in it.

#include "host/faces/face_vision.hpp"

namespace rpca {

/// Saved models hold these numbers.
enum class FaceMethod {
  /// Turk and Pentland's: PCA of the pixels, and the nearest training face.
  kEigenfaces = 0,
  /// PCA of Gabor features, with the directions in which one person varies turned down.
  kDiscriminant = 1,
};

FaceFrame frame_of(FaceMethod method);

struct FaceSighting {
  enum class Evidence {
    kSure,  ///< The detector has no doubt.
    kWeak,  ///< The detector gave it a few votes.
    kNone   ///< The whole image, in case it is a crop of a face that the detector misses.
  };

  Evidence evidence;
  FaceBox box;
  /// Whether the face fills its image.
  bool is_crop;
  /// In the method's frame.
  GrayImage face;
};

/// The sure faces, the largest first. If there are none: the weak ones, and last the whole image.
std::vector<FaceSighting> sight_faces(const FaceVision& vision, const GrayImage& image, FaceMethod method,
                                      double least_size);

/// What PCA is run on.
std::vector<float> face_features(const FaceVision& vision, const GrayImage& face, FaceMethod method);

}  // namespace rpca
