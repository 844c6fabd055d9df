#include "host/faces/face_vision.hpp"

#include "host/loader/load_module.hpp"
#include "rpca/error.hpp"

namespace rpca {
namespace {

/// The bundle carries a copy beside the module.
std::filesystem::path frontal_cascade() {
  const std::filesystem::path installed = RPCA_OPENCV_DATA "/haarcascades/haarcascade_frontalface_alt2.xml";
  const std::filesystem::path bundled = module_file("opencv").replace_filename(installed.filename());
  return std::filesystem::exists(bundled) ? bundled : installed;
}

}  // namespace

std::unique_ptr<FaceVision> open_face_vision(const std::filesystem::path& cascade) {
  if (!std::filesystem::exists(module_file("opencv"))) {
    throw InputError(
        "this copy of rpca-gpu leaves out OpenCV, which faces need: install libopencv-imgproc-dev and "
        "opencv-data, and build from source");
  }
  const std::filesystem::path file = cascade.empty() ? frontal_cascade() : cascade;
  static auto& open = load_module<decltype(rpca_face_vision)>("opencv", "rpca_face_vision");
  std::unique_ptr<FaceVision> vision(std::filesystem::is_regular_file(file) ? open(file.c_str()) : nullptr);
  if (!vision) {
    throw InputError(file.string() +
                     ": there is no face cascade here: install the package opencv-data, or set 'cascade' to "
                     "a copy of OpenCV's haarcascade_frontalface_alt2.xml");
  }
  return vision;
}

}  // namespace rpca
