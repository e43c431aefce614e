#include "field.hpp"

#include <algorithm>

namespace vlasov {
namespace {

struct add_densities {
  BKMA_FN void operator()(index at) const {
    const index place = own.place_of(at);
    double sum = 0;
    for (std::size_t k = 0; k < count && place >= 0; ++k)
      sum += weights[k] * integrals[k][place].density;
    sums[at] = sum;
  }

  position_block own;
  std::size_t count;
  double* sums;
  const moments* integrals[most_species] = {};
  double weights[most_species] = {};
};

/// The mean is left out first, so that rounding in the transform is small beside a faint wave.
struct load_charge {
  BKMA_FN void operator()(index at) const { spectrum[at] = {charge[at] - charge[0], 0}; }

  const double* charge;
  pair* spectrum;
};

struct apply_response {
  BKMA_FN void operator()(index at) const {
    pair charge = spectrum[at];
    pair field{charge.x * response[at].x - charge.y * response[at].y,
               charge.x * response[at].y + charge.y * response[at].x};
    spectrum[at] = field;
    const index along_x = at / columns;
    const index along_y = at % columns;
    const auto is_recorded = [](index mode, index points) {
      return mode > 0 && mode <= index{recorded_modes} && 2 * mode < points;
    };
    // A wave along one axis has only that component, and the spectrum holds i times Ey.
    if (along_y == 0 && along_x == perturbed) noted->perturbed_mode = {2 * field.x, 2 * field.y};
    if (along_y == 0 && is_recorded(along_x, rows))
      noted->modes[0][along_x - 1] = {2 * field.x, 2 * field.y};
    if (along_x == 0 && is_recorded(along_y, columns))
      noted->modes[1][along_y - 1] = {2 * field.y, -2 * field.x};
  }

  const pair* response;
  pair* spectrum;
  index rows;
  index columns;
  index perturbed;
  field_record* noted;
};

struct add_waves {
  struct wave {
    pair amplitude;
    /// Radians from one point to the next, and at the first.
    pair step;
    double phase;
  };

  BKMA_FN void operator()(index at) const {
    const index row = at / columns;
    pair sum = field[at];
    for (std::size_t k = 0; k < count; ++k) {
      const double height =
          std::cos(waves[k].step.x * static_cast<double>(row) +
                   waves[k].step.y * static_cast<double>(at % columns) + waves[k].phase);
      sum = {sum.x + waves[k].amplitude.x * height, sum.y + waves[k].amplitude.y * height};
    }
    sums[at] = sum;
  }

  const pair* field;
  pair* sums;
  index columns;
  std::size_t count = 0;
  wave waves[most_external_waves] = {};
};

struct survey_field {
  struct totals {
    double squared;
    pair strongest;
  };

  BKMA_FN void operator()(auto& team, index /*item*/) const {
    totals all = team.reduce(
        positions, totals{},
        [&](index at) {
          return totals{field[at].x * field[at].x + field[at].y * field[at].y,
                        {std::fabs(felt[at].x), std::fabs(felt[at].y)}};
        },
        [](const totals& one, const totals& other) {
          return totals{one.squared + other.squared,
                        {std::fmax(one.strongest.x, other.strongest.x),
                         std::fmax(one.strongest.y, other.strongest.y)}};
        });
    team.once([&] {
      noted->energy = cell * all.squared / 2;
      *strongest = all.strongest;
    });
  }

  const pair* field;
  const pair* felt;
  index positions;
  double cell;
  field_record* noted;
  pair* strongest;
};

/// div E = charge - mean charge, so E = -i k charge / |k|^2. The shortest wave along an axis has no
/// sign, and so no derivative along it.
std::vector<pair> field_response(const plasma_case& run) {
  const auto wavenumber = [](const axis& along, index i) {
    return 2 * std::numbers::pi / along.length() *
           static_cast<double>(2 * i > along.points ? i - along.points : i);
  };
  std::vector<pair> response;
  for (index i = 0; i < run.x.points; ++i) {
    for (index j = 0; j < run.y.points; ++j) {
      const double kx = wavenumber(run.x, i);
      const double ky = wavenumber(run.y, j);
      const double scale =
          i + j == 0 ? 0 : 1 / ((kx * kx + ky * ky) * static_cast<double>(run.positions()));
      response.push_back(
          {2 * j == run.y.points ? 0 : ky * scale, 2 * i == run.x.points ? 0 : -kx * scale});
    }
  }
  return response;
}

/// From 0 to 1.
double strength_of(const external_wave& wave, double time) {
  const double from_ends = std::min(time, wave.until - time);
  if (from_ends < 0) return 0;
  if (from_ends >= wave.ramp) return 1;
  return std::pow(std::sin(std::numbers::pi / 2 * from_ends / wave.ramp), 2);
}

}  // namespace

electric_field::electric_field(const bkma::queue& on, const plasma_case& run, const processes& all,
                               const box& own, std::vector<const moments*> integrals)
    : queue_(on),
      run_(run),
      all_(all),
      own_(positions_of(own, run)),
      integrals_(std::move(integrals)),
      sums_(on, {run.positions()}),
      response_(on, {run.positions()}, field_response(run)),
      field_(on, {run.x.points, run.y.points, 2}),
      with_external_(on, {run.external_field.empty() ? 0 : run.positions()}),
      strongest_(on, {1}),
      fourier_(plan_fourier(on, field_)) {}

index electric_field::bytes_for(const plasma_case& run) {
  // The last pair is the transform's own.
  return run.positions() * index{sizeof(double) + 4 * sizeof(pair)};
}

void electric_field::weigh_densities(const std::array<double, most_species>& weights) const {
  add_densities sum{own_, integrals_.size(), sums_.data()};
  std::ranges::copy(integrals_, sum.integrals);
  std::ranges::copy(weights, sum.weights);
  for_each_index(queue_, run_.positions(), sum);
}

void electric_field::solve(double time, field_record* noted) {
  std::array<double, most_species> charges{};
  std::ranges::transform(run_.plasma, charges.begin(), &species::charge);
  weigh_densities(charges);
  if (all_.count() > 1) {
    std::vector<double> on_host = sums_.to_vector();
    all_.add_up(on_host);
    sums_.copy_from(on_host);
  }

  auto* field = reinterpret_cast<pair*>(field_.data());
  for_each_index(queue_, run_.positions(), load_charge{sums_.data(), field});
  fourier_->transform(fourier::forward);
  for_each_index(
      queue_, run_.positions(),
      apply_response{response_.data(), field, run_.x.points, run_.y.points, run_.mode, noted});
  fourier_->transform(fourier::backward);

  if (!run_.external_field.empty()) add_external_field(time);
  bkma::for_each(queue_, bkma::items(1),
                 survey_field{field, felt(), run_.positions(), run_.x.spacing * run_.y.spacing,
                              noted, strongest_.data()});
}

void electric_field::add_external_field(double time) {
  const auto step = [](index mode, const axis& along) {
    return 2 * std::numbers::pi * static_cast<double>(mode) / static_cast<double>(along.points);
  };
  add_waves sum{own_field(), with_external_.data(), run_.y.points};
  for (const external_wave& wave : run_.external_field) {
    const double strength = strength_of(wave, time);
    sum.waves[sum.count++] = {{strength * wave.amplitude[0], strength * wave.amplitude[1]},
                              {step(wave.mode[0], run_.x), step(wave.mode[1], run_.y)},
                              wave.phase - wave.frequency * time};
  }
  for_each_index(queue_, run_.positions(), sum);
}

pair electric_field::strongest() const {
  // Processes with different devices may round differently.
  const pair own = strongest_.to_vector()[0];
  double negated[] = {-own.x, -own.y};
  all_.find_least(negated);
  return {-negated[0], -negated[1]};
}

std::vector<double> electric_field::density(std::size_t kind) const {
  std::array<double, most_species> weights{};
  weights[kind] = 1;
  weigh_densities(weights);
  std::vector<double> values = sums_.to_vector();
  all_.add_up(values);
  return values;
}

std::vector<double> electric_field::component(int along) const {
  const std::vector<double> both = field_.to_vector();
  std::vector<double> picked;
  for (auto k = static_cast<std::size_t>(along); k < both.size(); k += 2) picked.push_back(both[k]);
  return picked;
}

}  // namespace vlasov
