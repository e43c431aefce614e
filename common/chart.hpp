// A pair of axes in SVG, for the programs that draw.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace charts {

/// With `powers`, the values are logarithms, to be shown as powers of ten.
enum class scale : std::uint8_t { plain, counts, powers };

struct chart_axis {
  std::string label;
  double from;
  double to;
  scale kind = scale::plain;
};

struct point {
  double x;
  double y;
};

class chart {
 public:
  chart(const std::string& title, const chart_axis& x, const chart_axis& y);

  /// Each of these takes the axes' units, and has a line in the legend.
  void curve(const std::vector<point>& points, const char* colour, bool dashed,
             const std::string& label);
  void band(double from, double to, const std::string& label);

  /// A dot, with its label beside it.
  void dot(point at, const char* colour, const std::string& label);

  /// Fills the axes with columns of values from `least` to `most`. A range about zero gets two
  /// hues.
  void image(const std::vector<std::vector<double>>& columns, double least, double most);

  std::string svg() const;
  double height() const;

 private:
  point on_page(point at) const;
  void draw_ticks();
  void add_to_legend(const std::string& style, const std::string& label);

  chart_axis x_;
  chart_axis y_;
  std::string frame_;
  std::string data_;
  int legend_lines_ = 0;
};

/// One picture of several charts, one under another.
std::string stacked(const std::vector<chart>& parts);

}  // namespace charts
