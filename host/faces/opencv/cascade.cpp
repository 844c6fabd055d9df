#include "host/faces/opencv/cascade.hpp"

#include <cmath>
#include <opencv2/imgproc.hpp>

namespace rpca::faces {
namespace {

void expect_in_cascade(bool condition) {
  if (!condition) CV_Error(cv::Error::StsParseError, "not a cascade of upright Haar features");
}

std::vector<double> numbers_in(const cv::FileNode& list) {
  std::vector<double> numbers;
  for (const cv::FileNode& number : list) numbers.push_back(number);
  return numbers;
}

int window_of(const cv::FileNode& root) {
  // The squares in a larger one might overflow their sum.
  constexpr int kLargest = 128;
  const int window = root["width"];
  expect_in_cascade(root["featureType"].string() == "HAAR" && window == static_cast<int>(root["height"]) &&
                    window > 2 && window <= kLargest);
  return window;
}

std::array<HaarRect, 3> read_rects(const cv::FileNode& feature, int window) {
  std::array<HaarRect, 3> rects;
  expect_in_cascade(static_cast<int>(feature["tilted"]) == 0 && feature["rects"].size() <= rects.size());
  HaarRect* rect = rects.data();
  for (const cv::FileNode& list : feature["rects"]) {
    const std::vector<double> of = numbers_in(list);
    expect_in_cascade(of.size() == 5);
    for (const int axis : {0, 1})
      expect_in_cascade(of[axis] >= 0 && of[axis + 2] >= 0 && of[axis] + of[axis + 2] <= window);
    *rect++ = {cvRound(of[0]), cvRound(of[1]), cvRound(of[2]), cvRound(of[3]), static_cast<float>(of[4])};
  }
  return rects;
}

/// A node is four numbers: where to go below and above the threshold, the feature, and the threshold. A place
/// above 0 is a node, and any other is minus the number of a leaf.
HaarTree read_tree(const cv::FileNode& tree, const std::vector<std::array<HaarRect, 3>>& features) {
  const std::vector<double> nodes = numbers_in(tree["internalNodes"]);
  const std::vector<double> leaves = numbers_in(tree["leafValues"]);
  expect_in_cascade(nodes.size() == 4 || nodes.size() == 8);
  const auto element = [](const auto& all, double index) {
    expect_in_cascade(index >= 0 && index < static_cast<double>(all.size()));
    return all[static_cast<std::size_t>(index)];
  };
  const auto test = [&](const double* node) {
    return HaarTest{element(features, node[2]), static_cast<float>(node[3])};
  };
  const auto leaf = [&](double place) { return static_cast<float>(element(leaves, -place)); };
  const double* last = &nodes[nodes.size() - 4];
  const bool goes_on_below = nodes[0] > 0;
  return {{test(nodes.data()), test(last)},
          goes_on_below,
          leaf(nodes[goes_on_below ? 1 : 0]),
          leaf(last[0]),
          leaf(last[1])};
}

std::vector<HaarStage> stages_of(const cv::FileNode& root) {
  // OpenCV allows this much for the rounding of the votes.
  constexpr float kSlack = 1e-5F;
  const int window = window_of(root);
  std::vector<std::array<HaarRect, 3>> features;
  for (const cv::FileNode& feature : root["features"]) features.push_back(read_rects(feature, window));
  std::vector<HaarStage> stages;
  for (const cv::FileNode& stage : root["stages"]) {
    stages.push_back({{}, static_cast<float>(stage["stageThreshold"]) - kSlack});
    for (const cv::FileNode& tree : stage["weakClassifiers"])
      stages.back().trees.push_back(read_tree(tree, features));
  }
  expect_in_cascade(!stages.empty());
  return stages;
}

}  // namespace

Cascade::Cascade(const cv::FileStorage& file)
    : Cascade(window_of(file.getFirstTopLevelNode()), stages_of(file.getFirstTopLevelNode())) {}

Cascade::Cascade(int window, const std::vector<HaarStage>& stages)
    : window_(window), sparse_(stages, window, 2), dense_(stages, window, 1) {}

std::vector<cv::Rect> Cascade::detect(const cv::Mat& image, double scale_step, int least, int most) const {
  most = std::min({most, image.cols, image.rows});
  std::vector<cv::Rect> found;
  cv::Mat level;
  for (int power = 0; cvRound(window_ * std::pow(scale_step, power)) <= most; ++power) {
    const auto scale = static_cast<float>(std::pow(scale_step, power));
    const auto enlarged = [&](int length) { return cvRound(static_cast<float>(length) * scale); };
    const auto reduced = [&](int length) { return cvRound(static_cast<float>(length) / scale); };
    const int side = enlarged(window_);
    if (side < least) continue;
    cv::resize(image, level, {reduced(image.cols), reduced(image.rows)}, 0, 0, cv::INTER_LINEAR_EXACT);
    for (const HaarHit& hit : (scale < 2 ? sparse_ : dense_).scan(level.data, level.cols, level.rows)) {
      found.push_back(cv::Rect(enlarged(hit.left), enlarged(hit.top), side, side) &
                      cv::Rect({}, image.size()));
    }
  }
  return found;
}

}  // namespace rpca::faces
