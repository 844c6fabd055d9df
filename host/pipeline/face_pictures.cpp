#include "host/pipeline/face_pictures.hpp"

#include <algorithm>

namespace rpca {

FacePicture read_face_picture(Device& device, FrameSource& source, Index frame, bool with_colour) {
  const VideoInfo& info = source.info();
  FacePicture picture{{checked_int(info.width), checked_int(info.height)}};
  if (info.is_16_bit()) {
    const OwnedPlanes<std::uint16_t> planes(device, info.width, info.height, 1, false);
    source.read(frame, *planes);
    const std::vector<std::uint16_t> samples = device.download((*planes).luma.matrix());
    const int brightest = greater<int>(std::ranges::max(samples), 1);
    for (const int sample : samples) {
      picture.gray.pixels.push_back(static_cast<std::uint8_t>((sample * 255 + brightest / 2) / brightest));
    }
    return picture;
  }
  const OwnedPlanes<std::uint8_t> planes(device, info.width, info.height, 1, with_colour && info.has_colour);
  source.read(frame, *planes);
  picture.gray.pixels = device.download((*planes).luma.matrix());
  picture.chroma = {device.download((*planes).cb.matrix()), device.download((*planes).cr.matrix())};
  return picture;
}

double usual_least_size(const GrayImage& image, bool is_video) {
  // A face of fewer pixels can be found, but not told from another.
  constexpr double kLeastPixels = 24;
  return greater(kLeastPixels, lesser(image.width, image.height) / (is_video ? 10.0 : 30.0));
}

}  // namespace rpca
