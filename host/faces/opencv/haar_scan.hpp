#pragma once

// Viola and Jones's detector, on neighbouring windows at once. OpenCV's own takes them one by one.

#include <array>
#include <cstdint>
#include <vector>

namespace rpca::faces {

struct HaarRect {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  float weight = 0;
};

/// Whether the weighted sum over some rectangles, in units of the window's contrast, is below a threshold.
struct HaarTest {
  /// The third may have no weight.
  std::array<HaarRect, 3> rects;
  float threshold = 0;
};

/// One outcome of the first test leads to the second, and the other to a vote at once.
struct HaarTree {
  std::array<HaarTest, 2> tests;
  bool goes_on_below = false;
  float early_vote = 0;
  float vote_below = 0;
  float vote_above = 0;
};

/// A window passes with votes that add up to the threshold.
struct HaarStage {
  std::vector<HaarTree> trees;
  float threshold = 0;
};

/// The top-left pixel of a window.
struct HaarHit {
  int left;
  int top;
};

/// A cascade that is laid out for square windows `step` pixels apart. Several threads may scan at once.
class HaarScanner {
 public:
  HaarScanner(const std::vector<HaarStage>& stages, int window, int step);

  /// The windows of a packed image that pass every stage, line by line. As in OpenCV, a window of little
  /// contrast fails, and the one after a window that fails the first stage is passed over.
  std::vector<HaarHit> scan(const std::uint8_t* pixels, int width, int height) const;

  /// The image is taken in upright bands of this many windows, so that its sums always have the same stride.
  static constexpr int kBand = 64;

  /// Offsets into the sums: the top-left, top-right, bottom-left and bottom-right corner.
  using Corners = std::array<int, 4>;
  struct Test {
    std::array<Corners, 3> corners;
    std::array<float, 3> weights;
    float threshold;
  };
  struct Tree {
    std::array<Test, 2> tests;
    /// Indexed by whether each test is met.
    std::array<std::array<float, 2>, 2> votes;
  };
  struct Stage {
    std::vector<Tree> trees;
    float threshold;
  };
  struct Layout {
    int window;
    int step;
    /// A line of the sums has `step` parts of this length, so that neighbouring windows are neighbours in
    /// memory.
    int part;
    /// The window without its rim, over which the contrast is measured.
    Corners inside{};
    std::vector<Stage> stages;

    int stride() const { return step * part; }
    int offset(int x, int y) const { return y * stride() + x % step * part + x / step; }
  };

 private:
  Layout layout_;
};

}  // namespace rpca::faces
