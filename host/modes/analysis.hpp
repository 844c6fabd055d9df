#pragma once

#include "host/modes/modes_options.hpp"
#include "host/modes/motion.hpp"

namespace rpca {
class Device;
}

namespace rpca::modes {

/// Aligns the cameras and finds the modes of their common motion. Only robust cleaning uses the device.
Motion analyse(Device& device, const std::vector<CameraTrack>& cameras, const ModesOptions& options,
               int threads = 1);

/// As in "camera 1 (left.mp4)".
std::string camera_label(const std::vector<CameraTrack>& cameras, std::size_t index);

}  // namespace rpca::modes
