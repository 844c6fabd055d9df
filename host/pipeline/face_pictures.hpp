#pragma once

// Pictures on their way to and from the face detector, which works on the host.

#include <array>

#include "host/faces/face_vision.hpp"
#include "host/video/frame_source.hpp"

namespace rpca {

inline constexpr const char* kCascadeDoc =
    "OpenCV's haarcascade_frontalface_alt2.xml, if it is not where OpenCV installs it.";

struct FacePicture {
  GrayImage gray;
  /// Cb and Cr. Empty for a gray picture.
  std::array<std::vector<std::uint8_t>, 2> chroma;
};

/// One frame in 8 bits. A deeper one is stretched from 0 to its brightest sample, and loses its colour.
FacePicture read_face_picture(Device& device, FrameSource& source, Index frame, bool with_colour);

/// The smallest face that is looked for unless the user says otherwise.
double usual_least_size(const GrayImage& image, bool is_video);

}  // namespace rpca
