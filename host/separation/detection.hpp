#pragma once

#include "host/separation/background_model.hpp"

namespace rpca {

/// Parts of an object that match the background leave holes of about this many pixels at most.
inline Index usual_max_hole(Index frame_pixels) { return frame_pixels / 50; }

std::vector<Lighting> fit_lighting(Device& device, const BackgroundModel& model, const ProbeReadings& frames);

/// Renders each frame's background, and sets `masks` where the frame differs from it as objects do. `covered`
/// is empty, or 0 at the pixels that a frame does not show.
template <class T>
void detect_objects(Device& device, const BackgroundModel& model, std::span<const Lighting> lighting,
                    const Planes<const T>& frames, FramesView<const std::uint8_t> covered,
                    const Planes<T>& background, FramesView<std::uint8_t> masks);

}  // namespace rpca
