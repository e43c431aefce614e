#include "chart.hpp"

#include "utf8.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace charts {
namespace {

constexpr double axes_left = 80;
constexpr double axes_top = 44;
constexpr double axes_width = 640;
constexpr double axes_height = 380;
constexpr double axes_bottom = axes_top + axes_height;
constexpr int shades = 63;

/// A label may be a file's name, and so hold any bytes. Those that XML forbids become U+FFFD.
std::string escaped(const std::string& text) {
  using apps::replacement_character;
  std::string safe;
  for (const char letter : apps::valid_utf8(text)) {
    if (letter == '<' || letter == '>' || letter == '&') {
      safe += fmt::format("&#{};", int{letter});
    } else if (static_cast<unsigned char>(letter) < ' ') {
      safe += replacement_character;
    } else {
      safe += letter;
    }
    if (safe.ends_with("\uFFFE") || safe.ends_with("\uFFFF"))
      safe.replace(safe.size() - replacement_character.size(), std::string::npos,
                   replacement_character);
  }
  return safe;
}

std::string page(double height, const std::string& content) {
  return fmt::format(
      R"~(<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{0}" viewBox="0 0 820 {0}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{1}</svg>
)~",
      height, content);
}

std::string tick_label(const chart_axis& along, double tick) {
  if (along.kind != scale::powers) return fmt::format("{:g}", tick);
  return along.from < -3 || along.to > 6 ? fmt::format("1e{:g}", tick)
                                         : fmt::format("{:g}", std::pow(10, tick));
}

std::string words(point at, const char* anchor, const std::string& text, const char* more = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)"
                     "\n",
                     at.x, at.y, anchor, more, escaped(text));
}

/// Round values, about six of them.
std::vector<double> ticks_of(const chart_axis& along) {
  const double rough = (along.to - along.from) / 8;
  double step = std::pow(10, std::floor(std::log10(rough)));
  step *= rough > 5 * step ? 10 : (rough > 2 * step ? 5 : 2);
  if (along.kind == scale::powers) step = std::ceil(rough);
  if (along.kind == scale::counts) step = std::max(step, 1.0);
  std::vector<double> ticks;
  for (auto k = std::lround(std::ceil(along.from / step - 1e-9));
       static_cast<double>(k) <= along.to / step + 1e-9; ++k)
    ticks.push_back(static_cast<double>(k) * step);
  return ticks;
}

std::string colour_of(int shade, bool two_hues) {
  using stops = std::array<std::array<double, 3>, 5>;
  constexpr stops rising{
      {{12, 10, 50}, {80, 30, 130}, {190, 60, 100}, {245, 150, 50}, {252, 248, 190}}};
  constexpr stops diverging{
      {{20, 60, 140}, {110, 165, 215}, {250, 250, 250}, {235, 140, 105}, {150, 20, 35}}};
  const double place = 4.0 * shade / (shades - 1);
  const int below = std::min(static_cast<int>(place), 3);
  const stops& hues = two_hues ? diverging : rising;
  std::string colour = "#";
  for (int channel = 0; channel < 3; ++channel)
    colour += fmt::format(
        "{:02x}",
        std::lround(std::lerp(hues[below][channel], hues[below + 1][channel], place - below)));
  return colour;
}

}  // namespace

chart::chart(const std::string& title, const chart_axis& x, const chart_axis& y) : x_(x), y_(y) {
  frame_ = words({axes_left + axes_width / 2, 26}, "middle", title, R"( font-size="16")") +
           words({axes_left + axes_width / 2, axes_bottom + 42}, "middle", x.label) +
           words({-(axes_top + axes_height / 2), 22}, "middle", y.label,
                 R"~( transform="rotate(-90)")~");
  draw_ticks();
}

point chart::on_page(point at) const {
  return {axes_left + axes_width * (at.x - x_.from) / (x_.to - x_.from),
          axes_bottom - axes_height * (at.y - y_.from) / (y_.to - y_.from)};
}

void chart::draw_ticks() {
  std::string marks =
      fmt::format("M{} {}h{}v{}H{}z", axes_left, axes_top, axes_width, axes_height, axes_left);
  for (const double tick : ticks_of(x_)) {
    const double at = on_page({tick, 0}).x;
    marks += fmt::format("M{:.1f} {}v5", at, axes_bottom);
    frame_ += words({at, axes_bottom + 20}, "middle", tick_label(x_, tick));
  }
  for (const double tick : ticks_of(y_)) {
    const double at = on_page({0, tick}).y;
    marks += fmt::format("M{} {:.1f}h-5", axes_left, at);
    frame_ += words({axes_left - 9, at + 4}, "end", tick_label(y_, tick));
  }
  frame_ += fmt::format(R"(<path d="{}" fill="none" stroke="#333"/>)"
                        "\n",
                        marks);
}

void chart::add_to_legend(const std::string& style, const std::string& label) {
  const double y = axes_bottom + 66 + 20 * legend_lines_++;
  frame_ += fmt::format(R"(<path d="M{} {}h32" {}/>)", axes_left, y - 4, style) +
            words({axes_left + 42, y}, "start", label);
}

void chart::curve(const std::vector<point>& points, const char* colour, bool dashed,
                  const std::string& label) {
  const std::string style = fmt::format(R"(fill="none" stroke="{}" stroke-width="1.6"{})", colour,
                                        dashed ? R"( stroke-dasharray="7 4")" : "");
  std::string places;
  for (const point each : points)
    places += fmt::format("{:.1f},{:.1f} ", on_page(each).x, on_page(each).y);
  data_ += fmt::format(R"(<polyline points="{}" {}/>)"
                       "\n",
                       places, style);
  add_to_legend(style, label);
}

void chart::band(double from, double to, const std::string& label) {
  data_ += fmt::format(R"(<path d="M{:.1f} {}H{:.1f}v{}H{:.1f}z" fill="#eee"/>)"
                       "\n",
                       on_page({from, 0}).x, axes_top, on_page({to, 0}).x, axes_height,
                       on_page({from, 0}).x);
  add_to_legend(R"(stroke="#eee" stroke-width="12")", label);
}

// Slanted labels stay clear of each other while their dots differ in x.
void chart::dot(point at, const char* colour, const std::string& label) {
  const point centre = on_page(at);
  frame_ += fmt::format(
      R"~(<g transform="translate({:.1f} {:.1f}) rotate(35)"><circle r="4" fill="{}"/>{}</g>)~",
      centre.x, centre.y, colour, words({8, 4}, "start", label, R"( font-size="12")"));
}

// One path for each shade, of runs of cells, is far smaller than a rectangle for each cell.
void chart::image(const std::vector<std::vector<double>>& columns, double least, double most) {
  const auto shade_of = [&](double value) {
    const double share = most > least ? (value - least) / (most - least) : 0;
    return std::clamp(static_cast<int>(share * shades), 0, shades - 1);
  };
  std::array<std::string, shades> runs;
  const std::size_t rows = columns[0].size();
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t first = 0, end = 0; first < columns.size(); first = end) {
      const int shade = shade_of(columns[first][row]);
      while (end < columns.size() && shade_of(columns[end][row]) == shade) ++end;
      runs[shade] += fmt::format("M{} {}H{}v1H{}z", first, rows - 1 - row, end, first);
    }
  }
  data_ +=
      fmt::format(R"~(<g shape-rendering="crispEdges" transform="translate({} {}) scale({} {})">)~"
                  "\n",
                  axes_left, axes_top, axes_width / static_cast<double>(columns.size()),
                  axes_height / static_cast<double>(rows));
  const double bar = axes_left + axes_width + 14;
  for (int shade = 0; shade < shades; ++shade) {
    const std::string colour = colour_of(shade, least < 0);
    if (!runs[shade].empty())
      data_ += fmt::format(R"(<path fill="{}" d="{}"/>)"
                           "\n",
                           colour, runs[shade]);
    frame_ += fmt::format(R"(<path fill="{}" d="M{} {:.1f}h14V{}h-14z"/>)", colour, bar,
                          axes_bottom - axes_height * shade / shades, axes_top);
  }
  data_ += "</g>\n";
  frame_ += words({bar + 19, axes_top + 10}, "start", fmt::format("{:.2g}", most)) +
            words({bar + 19, axes_bottom}, "start", fmt::format("{:.2g}", least));
}

double chart::height() const { return axes_bottom + 58 + 20 * legend_lines_; }

// The inner picture clips the data to the axes.
std::string chart::svg() const {
  return page(
      height(),
      fmt::format(R"(<svg x="{0}" y="{1}" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}">
{4}</svg>
{5})",
                  axes_left, axes_top, axes_width, axes_height, data_, frame_));
}

std::string stacked(const std::vector<chart>& parts) {
  std::string content;
  double height = 0;
  for (const chart& part : parts) {
    content += fmt::format(R"~(<g transform="translate(0 {})">{}</g>)~", height, part.svg());
    height += part.height();
  }
  return page(height, content);
}

}  // namespace charts
