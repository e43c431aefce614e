#include "field.hpp"

#include <bkma/bkma.hpp>

namespace vlasov {
namespace {

/// The integrals over velocity of f, vx f, vy f, v^2 f and f^2.
struct moments {
  BKMA_FN moments operator+(const moments& other) const {
    return {density + other.density, flux_x + other.flux_x, flux_y + other.flux_y,
            squared_speed + other.squared_speed, squared_f + other.squared_f};
  }

  double density;
  double flux_x;
  double flux_y;
  double squared_speed;
  double squared_f;
};

constexpr index moment_count = sizeof(moments) / sizeof(double);

struct pair {
  double x;
  double y;
};

template <class To, class From>
To* as(From* values) {
  return reinterpret_cast<To*>(values);
}

struct integrate_velocities {
  /// A term is this many points along vx, whose loads overlap.
  static constexpr int run = 8;

  BKMA_FN void operator()(auto& team, index row) const {
    const double* f = rows + row * row_stride;
    const index runs = (vx.points + run - 1) / run;
    moments sums = team.sum(runs * vy.points, [&](index term) {
      const auto first = static_cast<unsigned>(term) / static_cast<unsigned>(vy.points);
      return along_vx(f, index{first} * run, term - first * vy.points);
    });
    const double cell = vx.spacing * vy.spacing;
    team.once([&] {
      integrals[row] = {cell * sums.density, cell * sums.flux_x, cell * sums.flux_y,
                        cell * sums.squared_speed, cell * sums.squared_f};
    });
  }

  BKMA_FN moments along_vx(const double* f, index first, index column) const {
    moments sums{};
    double speed = vx.first + static_cast<double>(first) * vx.spacing;
    BKMA_UNROLL
    for (int k = 0; k < run; ++k) {
      const double value = first + k < vx.points ? f[(first + k) * vy.points + column] : 0;
      sums.density += value;
      sums.flux_x += speed * value;
      sums.squared_speed += speed * (speed * value);
      sums.squared_f += value * value;
      speed += vx.spacing;
    }
    speed = vy.first + static_cast<double>(column) * vy.spacing;
    sums.flux_y = speed * sums.density;
    sums.squared_speed += speed * sums.flux_y;
    return sums;
  }

  const double* rows;
  index row_stride;
  axis vx;
  axis vy;
  moments* integrals;
};

/// Runs `body(position)` for each of so many positions.
template <class Body>
struct in_groups {
  static constexpr index group = 1024;

  BKMA_FN void operator()(auto& team, index item) const {
    const index left = count - item * group;
    team.loop(left < group ? left : group, [&](index i) { body(item * group + i); });
  }

  index count;
  Body body;
};

template <class Body>
void for_positions(const bkma::queue& on, index count, const Body& body) {
  constexpr index group = in_groups<Body>::group;
  bkma::for_each(on, bkma::items((count + group - 1) / group), in_groups<Body>{count, body});
}

/// The mean is left out first, so that rounding in the transform is small beside a faint wave.
struct load_density {
  BKMA_FN void operator()(index at) const {
    spectrum[at] = {integrals[at].density - integrals[0].density, 0};
  }

  const moments* integrals;
  pair* spectrum;
};

struct apply_response {
  BKMA_FN void operator()(index at) const {
    pair density = spectrum[at];
    spectrum[at] = {density.x * response[at].x - density.y * response[at].y,
                    density.x * response[at].y + density.y * response[at].x};
    if (at != perturbed) return;
    measured->mode_real = 2 * spectrum[at].x;
    measured->mode_imag = 2 * spectrum[at].y;
  }

  const pair* response;
  pair* spectrum;
  index perturbed;
  sample* measured;
};

struct integrate_positions {
  struct totals {
    BKMA_FN totals operator+(const totals& other) const {
      return {squared_field + other.squared_field, squared_speed + other.squared_speed,
              density + other.density, squared_f + other.squared_f};
    }

    double squared_field;
    double squared_speed;
    double density;
    double squared_f;
  };

  BKMA_FN void operator()(auto& team, index /*item*/) const {
    totals sums = team.sum(positions, [&](index at) {
      moments here = integrals[at];
      const double squared_field = field[at].x * field[at].x + field[at].y * field[at].y;
      const double work = field[at].x * here.flux_x + field[at].y * here.flux_y;
      // Of v - owed E, which the velocities are about to become.
      const double squared_speed =
          here.squared_speed + owed * (owed * squared_field * here.density - 2 * work);
      return totals{squared_field, squared_speed, here.density, here.squared_f};
    });
    team.once([&] {
      measured->field_energy = cell * sums.squared_field / 2;
      measured->kinetic_energy = cell * sums.squared_speed / 2;
      measured->mass = cell * sums.density;
      measured->l2_norm = std::sqrt(cell * sums.squared_f);
    });
  }

  const moments* integrals;
  const pair* field;
  index positions;
  double cell;
  double owed;
  sample* measured;
};

struct scale_field {
  BKMA_FN void operator()(index at) const {
    shifts[at] = {factors.x * field[at].x, factors.y * field[at].y};
  }

  const pair* field;
  pair factors;
  pair* shifts;
};

/// div E = mean density - density, so E = i k density / |k|^2. The shortest wave along an axis has
/// no sign, and so no derivative along it.
std::vector<double> field_response(const plasma_case& run) {
  const auto wavenumber = [](const axis& along, index i) {
    return 2 * std::numbers::pi / along.length() *
           static_cast<double>(2 * i > along.points ? i - along.points : i);
  };
  std::vector<double> response;
  for (index i = 0; i < run.x.points; ++i) {
    for (index j = 0; j < run.y.points; ++j) {
      const double kx = wavenumber(run.x, i);
      const double ky = wavenumber(run.y, j);
      const double scale =
          i + j == 0 ? 0 : 1 / ((kx * kx + ky * ky) * static_cast<double>(run.positions()));
      response.push_back(2 * j == run.y.points ? 0 : -ky * scale);
      response.push_back(2 * i == run.x.points ? 0 : kx * scale);
    }
  }
  return response;
}

std::vector<double> column_of(const bkma::array<double>& table, index width, index column,
                              index rows) {
  const std::vector<double> all = table.to_vector();
  std::vector<double> picked(static_cast<std::size_t>(rows));
  for (index row = 0; row < rows; ++row) picked[row] = all[row * width + column];
  return picked;
}

}  // namespace

electric_field::electric_field(const bkma::queue& on, const plasma_case& run, const processes& all)
    : queue_(on),
      run_(run),
      all_(all),
      own_(all.own_block(run.positions())),
      moments_(on, {all.count(), bkma::mpi::block_of(run.positions(), 0, all.count()).count,
                    moment_count}),
      response_(on, {run.positions(), 2}, field_response(run)),
      field_(on, {run.x.points, run.y.points, 2}),
      shifts_(on, {own_.count, 2}),
      fourier_(plan_fourier(on, field_)) {}

index electric_field::bytes_for(const plasma_case& run) {
  // The last pair is the transform's own.
  return run.positions() * index{sizeof(moments) + 4 * sizeof(pair)};
}

void electric_field::solve(const bkma::view<const double>& rows, double owed, sample* measured) {
  auto* integrals = as<moments>(moments_.data());
  auto* field = as<pair>(field_.data());
  const index positions = run_.positions();
  bkma::for_each(queue_, bkma::items(own_.count),
                 integrate_velocities{rows.data(), rows.strides()[0], run_.vx, run_.vy,
                                      integrals + own_.first});
  all_.all_gather(queue_, moments_);

  for_positions(queue_, positions, load_density{integrals, field});
  fourier_->transform(fourier::forward);
  for_positions(
      queue_, positions,
      apply_response{as<pair>(response_.data()), field, run_.mode * run_.y.points, measured});
  fourier_->transform(fourier::backward);

  bkma::for_each(queue_, bkma::items(1),
                 integrate_positions{integrals, field, positions, run_.x.spacing * run_.y.spacing,
                                     owed, measured});
}

bkma::view<const double> electric_field::shifts_for(double duration) {
  const pair factors{-duration / run_.vx.spacing, -duration / run_.vy.spacing};
  for_positions(
      queue_, own_.count,
      scale_field{as<pair>(field_.data()) + own_.first, factors, as<pair>(shifts_.data())});
  return bkma::view_of(shifts_);
}

std::vector<double> electric_field::density() const {
  return column_of(moments_, moment_count, 0, run_.positions());
}

std::vector<double> electric_field::component(int along) const {
  return column_of(field_, 2, along, run_.positions());
}

}  // namespace vlasov
