#pragma once

#include <opencv2/core.hpp>

#include "host/faces/opencv/haar_scan.hpp"

namespace rpca::faces {

/// One of OpenCV's cascades of upright Haar features, with a square window and one or two tests to a tree.
class Cascade {
 public:
  /// Throws cv::Exception for any other file.
  explicit Cascade(const cv::FileStorage& file);

  int window() const { return window_; }
  /// The ungrouped hits of cv::CascadeClassifier::detectMultiScale, with sides from `least` to `most`.
  std::vector<cv::Rect> detect(const cv::Mat& image, double scale_step, int least, int most) const;

 private:
  Cascade(int window, const std::vector<HaarStage>& stages);

  int window_;
  HaarScanner sparse_;
  HaarScanner dense_;
};

}  // namespace rpca::faces
