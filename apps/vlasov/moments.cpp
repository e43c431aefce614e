#include "moments.hpp"

#include "positions.hpp"

namespace vlasov {
namespace {

/// A plane of the last axis of space by one piece fits on chip if it has up to this many points.
constexpr index points_in_plane = 16384;
/// The sums of shorter pieces would take over a ninth of the distribution's memory.
constexpr index shortest_piece = 64;
constexpr index usual_long_piece = 4096;

/// A piece is a part of a row along vy, or whole rows, and all are alike.
index piece_length(const plasma_case& run, const box& own) {
  const index row = own.on[vy_axis].count;
  if (own.velocities() == 0) return 1;
  const index fitting = points_in_plane / (run.dims == 1 ? run.x : run.y).points;
  for (const index most : {fitting, usual_long_piece}) {
    for (index length = std::min(most, own.velocities()); length >= shortest_piece; --length) {
      if (own.velocities() % length == 0 && (row % length == 0 || length % row == 0)) return length;
    }
  }
  return own.velocities();
}

/// Those of every `step`-th column of the box, less that of its first column if `are_offsets`.
std::vector<velocity> velocities_of(const species& kind, const box& own, index count, index step,
                                    bool are_offsets) {
  const index row = std::max<index>(own.on[vy_axis].count, 1);
  const double first_x = are_offsets ? 0 : kind.vx.at(own.on[vx_axis].first);
  const double first_y = are_offsets ? 0 : kind.vy.at(own.on[vy_axis].first);
  std::vector<velocity> all;
  for (index column = 0; column < count * step; column += step) {
    const double x = axis{.first = first_x, .spacing = kind.vx.spacing}.at(column / row);
    const double y = axis{.first = first_y, .spacing = kind.vy.spacing}.at(column % row);
    all.push_back({x, y, x * x + y * y});
  }
  return all;
}

struct add_pieces {
  BKMA_FN void operator()(index at) const {
    const moments* first = of_pieces + at / columns * pieces * columns + at % columns;
    moments sums = moments::none();
    // Several loads are then in flight together.
    constexpr int run = 4;
    for (index done = 0; done < pieces; done += run) {
      BKMA_UNROLL
      for (int k = 0; k < run; ++k) {
        const index piece = done + k < pieces ? done + k : done;
        moments next = moved(first[piece * columns], origins[piece]);
        sums = sums + (done + k < pieces ? next : moments::none());
      }
    }
    integrals[at] = {
        cell * sums.density,   cell * sums.flux_x,  cell * sums.flux_y, cell * sums.squared_speed,
        cell * sums.squared_f, cell * sums.f_log_f, sums.least};
  }

  BKMA_FN static moments moved(moments sums, const velocity& by) {
    sums.squared_speed += 2 * (by.x * sums.flux_x + by.y * sums.flux_y) + by.squared * sums.density;
    sums.flux_x += by.x * sums.density;
    sums.flux_y += by.y * sums.density;
    return sums;
  }

  const moments* of_pieces;
  const velocity* origins;
  index pieces;
  index columns;
  double cell;
  moments* integrals;
};

}  // namespace

std::vector<quick_logarithm::entry> quick_logarithm::make_table() {
  std::vector<entry> all;
  for (unsigned part = 0; part < 1U << table_bits; ++part) {
    const double inverse = 1 / (1 + (part + 0.5) / (1U << table_bits));
    all.push_back({inverse, -std::log2(inverse)});
  }
  return all;
}

piece_sums::piece_sums(const bkma::queue& on, const plasma_case& run, const species& kind,
                       const box& own)
    : piece_sums(on, kind, own, piece_length(run, own)) {}

piece_sums::piece_sums(const bkma::queue& on, const species& kind, const box& own, index length)
    : queue_(on),
      cell_(kind.vx.spacing * kind.vy.spacing),
      logarithms_(on, {1U << quick_logarithm::table_bits}, quick_logarithm::make_table()),
      offsets_(on, {length}, velocities_of(kind, own, length, 1, true)),
      origins_(on, {own.velocities() / length},
               velocities_of(kind, own, own.velocities() / length, length, false)),
      of_pieces_(on, {own.on[x_axis].count, origins_.size(), own.on[y_axis].count}),
      integrals_(on, {own.positions()}) {}

index piece_sums::bytes_for(const plasma_case& run, const box& own) {
  return (own.size() / piece_length(run, own) + own.positions()) * index{sizeof(moments)};
}

bkma::view<moments> piece_sums::results() {
  const bkma::dims& shape = of_pieces_.shape();
  return {of_pieces_.data(), {shape[0], shape[2], shape[1]}, {shape[1] * shape[2], 1, shape[2]}};
}

void piece_sums::add_up() {
  for_each_index(queue_, integrals_.size(),
                 add_pieces{of_pieces_.data(), origins_.data(), origins_.size(),
                            of_pieces_.shape()[2], cell_, integrals_.data()});
}

}  // namespace vlasov
