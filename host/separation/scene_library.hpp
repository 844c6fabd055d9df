#pragma once

#include <list>

#include "host/separation/methods.hpp"
#include "host/separation/scene.hpp"
#include "host/separation/scene_groups.hpp"
#include "host/video/read_ahead.hpp"

namespace rpca {

/// Finds the scene of any frame, and learns scenes as they are needed. What it gives for a frame depends only
/// on the video and the options, never on the frames asked for before.
///
/// A survey of the whole video finds the scenes that last. A frame that belongs to none of those is looked
/// for in a survey of its own stretch of the video.
template <class T>
class SceneLibrary {
 public:
  /// A survey, which is -1 for that of the whole video, and a group within it.
  struct Key {
    Index stretch;
    Index group;

    auto operator<=>(const Key&) const = default;
  };
  struct Plan {
    Index anchors;
    ReadAheadSettings decoding;
    Index batch;
    Index cached_scenes;
  };

  SceneLibrary(const MethodRun<T>& job, const Plan& plan);

  /// One for each frame. It is empty for a frame that is like too few others to have a background.
  std::vector<std::optional<Key>> identify(Index first, FramesView<const T> frames);
  /// Valid until the next call.
  const Scene<T>& scene(const Key& key);

 private:
  struct Survey {
    Index stretch;
    FrameRange range;
    std::vector<Index> frames;
    SceneGroups groups;
  };

  void decode(const std::vector<Index>& frames);
  Survey make_survey(Index stretch, FrameRange range, const std::vector<Index>& frames);
  Index stretch_count() const;
  const Survey& survey_of(Index stretch);
  std::optional<Key> find(const Survey& survey, Index frame, std::span<const float> reading) const;
  void choose_levels();

  const MethodRun<T>& job_;
  Plan plan_;
  Probe probe_;
  LearningSettings settings_;
  /// The frames decoded last, which a video of one scene goes on to learn from.
  std::vector<Index> decoded_frames_;
  OwnedPlanes<T> decoded_;
  std::optional<Survey> whole_;
  std::optional<Survey> stretch_;
  /// The scene used last comes first.
  std::list<std::pair<Key, Scene<T>>> cache_;
};

}  // namespace rpca
