#pragma once

#include "host/estimation/assignment.hpp"
#include "host/linking/mover.hpp"
#include "host/linking/scene.hpp"

namespace rpca::linking {

/// Joins a chain that ends to one that begins at most `max_gap` missed steps later, where the first predicts
/// the opening detections of the second better than a new object would. The result is in order of first
/// detection.
std::vector<Chain> join_chains(const Scene& scene, const MotionModel& model, std::vector<Chain> chains,
                               int max_gap, Assignment method, ThreadPool& pool = calling_thread());

}  // namespace rpca::linking
