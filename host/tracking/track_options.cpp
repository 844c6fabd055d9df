#include "host/tracking/track_options.hpp"

#include "host/config/option_set.hpp"
#include "host/text/text.hpp"

namespace rpca {

std::optional<int> object_count(const TrackOptions& options) {
  int count = 0;
  if (options.objects != "all" && (!read_whole(options.objects, count) || count < 1)) {
    throw InputError("'tracking.objects' is '" + options.objects + "': give a count of at least 1, or all");
  }
  if (count != 1 && !options.points.empty()) {
    throw InputError("'tracking.points' picks a single object: leave it out, or set 'tracking.objects' to 1");
  }
  return count == 0 ? std::nullopt : std::optional(count);
}

void declare(OptionSet& set, TrackOptions& options) {
  set.add("objects", options.objects,
          "How many objects to follow in each camera, or all. Above 1, the blobs of the foreground are "
          "linked, and no locator is used.");
  set.add(
      "locator", options.locator,
      {{"appearance", Locator::kAppearance},
       {"blob", Locator::kBlob},
       {"peak", Locator::kPeak},
       {"centroid", Locator::kCentroid}},
      "appearance learns what the object looks like, and follows that. blob takes each frame's largest blob. "
      "peak and centroid take the strongest pixel, or the centre, of the foreground in a following window.");
  set.add("points", options.points,
          "A point on the object in the first frame: x, y for each camera in turn. auto, auto leaves a "
          "camera to choose.");
  set.add("lambdas", options.lambdas, "The solver's lambda for each camera in turn.").above(0);
  set.add("search_scale", options.search_scale,
          "The scale at which movers are separated from the background. The appearance locator then measures "
          "at full size. auto is 1/2 from 640x480 and 1/3 from 960x720 for it, and 1 for the others.")
      .above(0)
      .at_most(1);
  set.add("slices", options.slices,
          "peak and centroid place their window anew at the start of this many parts of the video.")
      .at_least(1);
  set.add("window", options.window,
          "How far the window of peak and centroid reaches each way, as a share of the frame.")
      .above(0)
      .at_most(1);
}

}  // namespace rpca
