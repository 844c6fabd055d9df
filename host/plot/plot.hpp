#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rpca {

enum class PlotMark : std::uint8_t { kLine, kDashes, kBars };

struct PlotSeries {
  /// Shown in the legend, unless it is empty.
  std::string name;
  /// A NaN in either leaves the point out, and breaks a line.
  std::vector<double> x;
  std::vector<double> y;
  PlotMark mark = PlotMark::kLine;
  /// A place in the palette, which repeats. By default, the series' own place in the plot.
  std::optional<int> colour;
};

struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<PlotSeries> series;
  /// y grows downwards, as in an image.
  bool y_down = false;
  /// A unit of x is as long as a unit of y.
  bool equal_scales = false;
  /// In pixels. The legend adds to the height.
  int width = 720;
  int height = 340;
};

/// An <svg> element, to save as a file or to place in a page. It has no scripts, ids or style sheets.
std::string to_svg(const Plot& plot);

}  // namespace rpca
