#include "host/plot/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "host/plot/axis.hpp"
#include "host/plot/markup.hpp"
#include "kernels/core/types.hpp"

namespace rpca {
namespace {

/// Okabe and Ito's colours, which stay distinct with colour blindness, then three darker ones.
constexpr std::array kPalette{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                              "#56b4e9", "#333333", "#882255", "#999933", "#332288"};
constexpr double kLetterWidth = 7;
constexpr double kLineHeight = 18;
/// The least distance, in pixels, that shows.
constexpr double kVisible = 0.7;

/// Maps a range of data to a range of pixels.
struct Scale {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  double from = 0;
  double to = 1;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  void widen_to(double span) {
    const double middle = low / 2 + high / 2;
    low = middle - span / 2;
    high = middle + span / 2;
  }
  /// Adds a margin, and gives an empty or flat range some size.
  void finish(double margin) {
    if (low > high) include(0);
    const bool is_flat = high - low <= 1e-12 * std::abs(high);
    widen_to(is_flat ? (high == 0 ? 2 : std::abs(high) / 5) : (high - low) * (1 + 2 * margin));
  }
  double pixels() const { return std::abs(to - from); }
  double operator()(double value) const { return from + (value - low) / (high - low) * (to - from); }
};

bool is_drawn(const PlotSeries& series, std::size_t i) {
  return std::isfinite(series.x[i]) && std::isfinite(series.y[i]);
}

std::string text(double x, double y, const char* anchor, std::string_view words, const char* extra = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y, anchor, extra,
                     escape_markup(words));
}

std::string path(const std::string& steps, const char* colour, PlotMark mark, double line_width = 1.5) {
  if (mark == PlotMark::kBars) return fmt::format("<path d=\"{}\" fill=\"{}\"/>\n", steps, colour);
  return fmt::format(
      "<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{}\" stroke-linecap=\"round\" "
      "stroke-linejoin=\"round\"{}/>\n",
      steps, colour, line_width, mark == PlotMark::kDashes ? " stroke-dasharray=\"5 4\"" : "");
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot) : plot_(plot) {
    fit_data();
    fit_page();
  }

  std::string svg() const {
    std::string body = axes();
    int bar = 0;
    for (const PlotSeries& series : plot_.series) {
      body += path(series.mark == PlotMark::kBars ? bars(series, bar++) : line(series), colour(series),
                   series.mark);
    }
    const double height = plot_.height + add_legend(body);
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
        "role=\"img\" aria-label=\"{2}\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n"
        "<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{3}</svg>\n",
        plot_.width, height, escape_markup(plot_.title), body);
  }

 private:
  void fit_data() {
    std::vector<double> bar_places;
    for (const PlotSeries& series : plot_.series) {
      require(series.x.size() == series.y.size(), "a y for each x");
      bar_series_ += series.mark == PlotMark::kBars ? 1 : 0;
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        if (!is_drawn(series, i)) continue;
        x_.include(series.x[i]);
        y_.include(series.y[i]);
        if (series.mark == PlotMark::kBars) bar_places.push_back(series.x[i]);
      }
    }
    std::ranges::sort(bar_places);
    for (std::size_t i = 1; i < bar_places.size(); ++i) {
      const double gap = bar_places[i] - bar_places[i - 1];
      if (gap > 0 && (bar_pitch_ == 0 || gap < bar_pitch_)) bar_pitch_ = gap;
    }
    if (!bar_places.empty()) {
      if (bar_pitch_ == 0) bar_pitch_ = 1;
      x_.include(bar_places.front() - bar_pitch_ / 2);
      x_.include(bar_places.back() + bar_pitch_ / 2);
      y_.include(0);
    }
    const bool stands_on_zero = !bar_places.empty() && y_.low == 0;
    x_.finish(0.01);
    y_.finish(0.05);
    if (stands_on_zero) y_.low = 0;
  }

  void fit_page() {
    top_ = plot_.title.empty() ? 12 : 34;
    bottom_ = plot_.height - 44;
    y_.from = plot_.y_down ? top_ : bottom_;
    y_.to = plot_.y_down ? bottom_ : top_;
    std::size_t letters = 5;
    for (const Tick& tick : y_ticks()) letters = std::max(letters, tick.label.size());
    x_.from = 32 + kLetterWidth * static_cast<double>(letters);
    x_.to = plot_.width - 24;
    if (!plot_.equal_scales) return;
    const double per_pixel = std::max((x_.high - x_.low) / x_.pixels(), (y_.high - y_.low) / y_.pixels());
    x_.widen_to(per_pixel * x_.pixels());
    y_.widen_to(per_pixel * y_.pixels());
  }

  std::vector<Tick> y_ticks() const {
    return axis_ticks(y_.low, y_.high, static_cast<int>(y_.pixels() / 32));
  }

  std::string axes() const {
    std::string labels;
    std::string grid;
    for (const Tick& tick : axis_ticks(x_.low, x_.high, static_cast<int>(x_.pixels() / 60), bar_pitch_)) {
      grid += fmt::format("M{:.1f} {}V{}", x_(tick.value), bar_series_ > 0 ? bottom_ : top_, bottom_ + 4);
      labels += text(x_(tick.value), bottom_ + kLineHeight, "middle", tick.label);
    }
    for (const Tick& tick : y_ticks()) {
      grid += fmt::format("M{} {:.1f}H{}", x_.from - 4, y_(tick.value), x_.to);
      labels += text(x_.from - 7, y_(tick.value) + 4, "end", tick.label);
    }
    return path(grid, "#e2e2e2", PlotMark::kLine, 1) +
           path(fmt::format("M{} {}V{}H{}", x_.from, top_, bottom_, x_.to), "#777", PlotMark::kLine, 1) +
           labels + text(x_.from, 20, "start", plot_.title, R"( font-size="14" font-weight="bold")") +
           text((x_.from + x_.to) / 2, bottom_ + 2 * kLineHeight, "middle", plot_.x_label) +
           text(-(top_ + bottom_) / 2, 16, "middle", plot_.y_label, " transform=\"rotate(-90)\"");
  }

  /// A run of points in one column of pixels looks the same with only its ends and its extremes.
  std::vector<bool> inside_upright_strokes(const PlotSeries& series) const {
    std::vector<bool> is_inside(series.x.size(), true);
    for (std::size_t first = 0, end = 1; first < series.x.size(); first = end++) {
      while (end < series.x.size() && is_drawn(series, first) && is_drawn(series, end) &&
             std::abs(x_(series.x[end]) - x_(series.x[first])) < kVisible)
        ++end;
      const double* y = series.y.data();
      const auto [low, high] = std::minmax_element(y + first, y + end);
      is_inside[first] = is_inside[end - 1] = is_inside[low - y] = is_inside[high - y] = false;
    }
    return is_inside;
  }

  std::string line(const PlotSeries& series) const {
    // Points that add nothing to the picture are left out, which keeps long recordings small.
    const std::vector<bool> is_hidden = inside_upright_strokes(series);
    std::string steps;
    bool joined = false;
    double last_x = 0;
    double last_y = 0;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      if (!is_drawn(series, i)) {
        joined = false;
        continue;
      }
      if (is_hidden[i]) continue;
      const double x = x_(series.x[i]);
      const double y = y_(series.y[i]);
      if (joined && std::abs(x - last_x) < kVisible && std::abs(y - last_y) < kVisible) continue;
      // "h0" makes a point on its own show as a dot.
      steps += joined ? fmt::format("L{:.1f} {:.1f}", x, y) : fmt::format("M{:.1f} {:.1f}h0", x, y);
      joined = true;
      last_x = x;
      last_y = y;
    }
    return steps;
  }

  /// Bars of several series stand side by side.
  std::string bars(const PlotSeries& series, int place) const {
    const double width = 0.8 * (x_(x_.low + bar_pitch_) - x_.from) / bar_series_;
    std::string steps;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      if (!is_drawn(series, i)) continue;
      steps += fmt::format("M{:.1f} {:.1f}V{:.1f}h{:.2f}V{:.1f}z",
                           x_(series.x[i]) + (place - bar_series_ / 2.0) * width, y_(0), y_(series.y[i]),
                           width, y_(0));
    }
    return steps;
  }

  const char* colour(const PlotSeries& series) const {
    return kPalette[static_cast<std::size_t>(series.colour.value_or(&series - plot_.series.data())) %
                    kPalette.size()];
  }

  /// Below the plot, where it hides no data. Returns its height.
  double add_legend(std::string& body) const {
    double x = plot_.width;
    double height = 0;
    for (const PlotSeries& series : plot_.series) {
      if (series.name.empty()) continue;
      const double width = 40 + kLetterWidth * static_cast<double>(series.name.size());
      if (x + width > plot_.width) {
        x = x_.from;
        height += kLineHeight;
      }
      const double y = plot_.height + height - 12;
      const char* shape = series.mark == PlotMark::kBars ? "m4-5h14v10h-14z" : "h18";
      body += path(fmt::format("M{} {}{}", x, y, shape), colour(series), series.mark, 2) +
              text(x + 24, y + 4, "start", series.name);
      x += width;
    }
    return height;
  }

  const Plot& plot_;
  Scale x_;
  Scale y_;
  double top_ = 0;
  double bottom_ = 0;
  int bar_series_ = 0;
  /// The least distance in x between bars, or 0 without any.
  double bar_pitch_ = 0;
};

}  // namespace

std::string to_svg(const Plot& plot) { return Drawing(plot).svg(); }

}  // namespace rpca
