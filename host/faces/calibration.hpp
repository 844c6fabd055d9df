#pragma once

#include "host/faces/face_space.hpp"
#include "kernels/core/progress.hpp"

namespace rpca {

struct FaceThresholds {
  /// A face that is farther from everyone is unknown.
  double distance = 0;
  /// Unless the detector is sure of it, what lies farther from face space is no face.
  double residual = 0;
};

struct Calibration {
  FaceThresholds thresholds;
  /// Of the faces that were held out while their person stayed enrolled: how many there were, and how many
  /// were known and named right.
  Index enrolled_trials = 0;
  Index enrolled_right = 0;
  /// Of those whose person was held out: how many there were, and how many were unknown.
  Index stranger_trials = 0;
  Index strangers_unknown = 0;
};

bool faces_differ(const LabelledFaces& faces);

struct CalibratedSpace {
  FaceSpace space;
  Calibration calibration;
};

/// The space of all the faces, and five-fold cross-validation. Each fold holds out a fifth of the people as
/// strangers, and a fifth of the others' faces.
CalibratedSpace fit_and_calibrate(Device& device, const LabelledFaces& faces, FaceMethod method,
                                  std::optional<Index> components, const Progress& progress);

}  // namespace rpca
