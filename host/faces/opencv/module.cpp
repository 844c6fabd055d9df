#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "host/faces/opencv/operations.hpp"

namespace rpca::faces {
namespace {

/// Shares the image's pixels.
cv::Mat as_mat(const GrayImage& image) {
  return {image.height, image.width, CV_8U, const_cast<std::uint8_t*>(image.pixels.data())};
}

GrayImage as_image(const cv::Mat& packed) {
  return {packed.cols, packed.rows, {packed.datastart, packed.dataend}};
}

class OpenCvVision final : public FaceVision {
 public:
  explicit OpenCvVision(const char* cascade) : cascade_(cv::FileStorage(cascade, cv::FileStorage::READ)) {}

  std::vector<FacePose> find(const GrayImage& image, double least_size) const override {
    return find_faces(cascade_, as_mat(image), least_size);
  }

  GrayImage cut(const GrayImage& image, const FacePose& face, const FaceFrame& frame) const override {
    return as_image(cut_face(as_mat(image), face, frame));
  }

  GrayImage resized(const GrayImage& image, const FaceFrame& frame) const override {
    cv::Mat result;
    cv::resize(as_mat(image), result, {frame.width, frame.height}, 0, 0, cv::INTER_AREA);
    return as_image(result);
  }

  std::vector<float> describe(const GrayImage& face) const override { return describe_face(as_mat(face)); }

  void annotate(GrayImage& image, const FaceBox& box, const std::string& text) const override {
    cv::Mat canvas = as_mat(image);
    const double scale = std::max(0.4, std::min(image.width, image.height) / 900.0);
    const int stroke = cvCeil(scale);
    const cv::Rect outline(box.left, box.top, box.width, box.height);
    cv::rectangle(canvas, outline, 0, 3 * stroke);
    cv::rectangle(canvas, outline, 255, stroke);
    int descent = 0;
    const cv::Size size = cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, stroke, &descent);
    const cv::Rect label(box.left, std::max(box.top - size.height - descent - 2, 0), size.width + 4,
                         size.height + descent + 2);
    cv::rectangle(canvas, label, 0, cv::FILLED);
    cv::putText(canvas, text, {label.x + 2, label.y + size.height + 1}, cv::FONT_HERSHEY_SIMPLEX, scale, 255,
                stroke, cv::LINE_AA);
  }

 private:
  Cascade cascade_;
};

}  // namespace
}  // namespace rpca::faces

rpca::FaceVision* rpca_face_vision(const char* cascade) {
  // Callers run one image on each thread.
  cv::setNumThreads(0);

  try {
    return new rpca::faces::OpenCvVision(cascade);
  } catch (const cv::Exception&) {
    return nullptr;
  }
}
