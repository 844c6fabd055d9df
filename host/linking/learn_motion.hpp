#pragma once

#include "host/linking/mover.hpp"
#include "host/linking/scene.hpp"

namespace rpca::linking {

/// Estimates every level of the model from unlabelled detections: it guesses from near neighbours, links a
/// few stretches of the scene, and fits the model to the chains.
MotionModel learn_motion(const Scene& scene, ThreadPool& pool = calling_thread());

}  // namespace rpca::linking
