#include "host/separation/options.hpp"

#include <algorithm>

namespace rpca {
namespace {

const std::vector<std::pair<const char*, Method>> kMethods = {{"alm", Method::kAlm},
                                                              {"pcp", Method::kPcp},
                                                              {"svd", Method::kSvd},
                                                              {"pca", Method::kPca},
                                                              {"naive", Method::kNaive}};

}  // namespace

void declare(OptionSet& set, SeparationOptions& options) {
  set.add(
      "method", options.method, kMethods,
      "alm learns a robust background from frames across the whole video. The others work on consecutive "
      "frames: pcp is plain robust PCA, svd a low-rank approximation, pca the mean frame and its modes, and "
      "naive the next frame.");
  set.group("solver", options.solver);
  set.add("window", options.window,
          "Frames solved together: at most 64 for alm, which spreads them over the video. auto is 24 to 64 "
          "for alm and up to 200 for the others.")
      .at_least(1);
  set.add("rank", options.rank, "The modes that svd and pca keep.").at_least(0);
  set.add("svd", options.svd, {{"exact", SvdSolver::kExact}, {"randomized", SvdSolver::kRandomized}},
          "How svd and pca find their modes.");
  set.add("stabilise", options.stabilise,
          "Whether alm undoes camera shake. auto does where the camera moves.");
  set.add("colour", options.colour, "Whether alm uses colour where the video has it.");
  set.add("drop_shadows", options.drop_shadows, "Whether alm leaves shadows out of the mask.");
  set.add("threshold", options.threshold,
          "The least difference that is foreground, in units of the noise: each pixel's for alm, and the "
          "window's for the others.")
      .at_least(0.1);
  set.add("noise_floor", options.noise_floor,
          "Noise that is assumed everywhere, in gray levels. auto is 3 in 255, and follows the range in use "
          "for 16-bit and deep gray images.")
      .at_least(0.1);
  set.add("min_area", options.min_area, "Blobs of fewer pixels are dropped.").at_least(1);
  set.add("max_hole", options.max_hole,
          "Holes of up to this many pixels are filled. auto is 1/50 of the frame.")
      .at_least(0);
  set.add("region", options.region,
          "Left, top, width and height of the only part with foreground, in input pixels.")
      .length(4)
      .at_least(0);
  set.add("exclude", options.exclude,
          "An image of the input's size. Its bright pixels are never foreground.");
}

const char* to_string(Method method) {
  return std::ranges::find(kMethods, method, &std::pair<const char*, Method>::second)->first;
}

}  // namespace rpca
