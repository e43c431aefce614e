#include "logbook.hpp"

#include "kick.hpp"

namespace vlasov {
namespace {

struct add_positions {
  BKMA_FN void operator()(auto& team, index /*item*/) const {
    moments sums = team.reduce(
        own.rows * own.columns, moments::none(),
        [&](index k) { return kicked(integrals[k], field[own.number_of(k)]); },
        [](const moments& one, const moments& other) { return one + other; });
    team.once([&] { *total = sums; });
  }

  /// Each velocity is turned, which keeps its size, and is then given the same `gain`.
  BKMA_FN moments kicked(moments here, pair felt) const {
    pair gain{};
    owed.apply(gain.x, gain.y, felt.x, felt.y);
    owed.apply(here.flux_x, here.flux_y, 0, 0);
    here.squared_speed += 2 * (gain.x * here.flux_x + gain.y * here.flux_y) +
                          (gain.x * gain.x + gain.y * gain.y) * here.density;
    here.flux_x += gain.x * here.density;
    here.flux_y += gain.y * here.density;
    return here;
  }

  const moments* integrals;
  const pair* field;
  position_block own;
  kick owed;
  moments* total;
};

sample sample_of(const plasma_case& run, const field_record& field, const moments* totals) {
  sample found{.field_energy = field.energy,
               .mode_real = field.perturbed_mode.x,
               .mode_imag = field.perturbed_mode.y,
               .min_f = HUGE_VAL};
  for (std::size_t k = 0; k < 2 * recorded_modes; ++k) {
    const pair mode = field.modes[k / recorded_modes][k % recorded_modes];
    found.modes[k / recorded_modes * 2][k % recorded_modes] = mode.x;
    found.modes[k / recorded_modes * 2 + 1][k % recorded_modes] = mode.y;
  }
  const double cell = run.x.spacing * run.y.spacing;
  for (std::size_t k = 0; k < run.plasma.size(); ++k) {
    const double weight = cell * run.plasma[k].mass;
    found.mass += found.mass_of[k] = cell * totals[k].density;
    found.kinetic_energy += found.kinetic_energy_of[k] = weight * totals[k].squared_speed / 2;
    found.momentum[0] += weight * totals[k].flux_x;
    found.momentum[1] += weight * totals[k].flux_y;
    found.l2_norm += cell * totals[k].squared_f;
    found.entropy -= cell * totals[k].f_log_f * std::numbers::ln2;
    found.min_f = std::fmin(found.min_f, totals[k].least);
  }
  found.l2_norm = std::sqrt(found.l2_norm);
  return found;
}

}  // namespace

logbook::logbook(const bkma::queue& on, const plasma_case& run, const processes& all,
                 const box& own)
    : queue_(on),
      run_(run),
      all_(all),
      own_(positions_of(own, run)),
      // Modes that the grid is too coarse for stay 0.
      fields_(on, {most_steps}, std::vector<field_record>(most_steps)),
      totals_(on, {most_steps, std::ssize(run.plasma)}) {}

void logbook::note(index step, std::size_t kind, const moments* integrals,
                   const electric_field& field, double owed) {
  moments* total = totals_.data() + step * std::ssize(run_.plasma) + kind;
  bkma::for_each(
      queue_, bkma::items(1),
      add_positions{integrals, field.felt(), own_, {run_, run_.plasma[kind], owed}, total});
}

history logbook::read(index steps) const {
  const std::size_t kinds = run_.plasma.size();
  std::vector<moments> totals = totals_.to_vector();
  totals.resize(static_cast<std::size_t>(steps) * kinds);
  std::vector<double> least;
  for (const moments& each : totals) least.push_back(each.least);
  all_.find_least(least);
  all_.add_up({&totals[0].density, totals.size() * sizeof(moments) / sizeof(double)});
  for (std::size_t k = 0; k < totals.size(); ++k) totals[k].least = least[k];

  const std::vector<field_record> fields = fields_.to_vector();
  history samples;
  for (std::size_t step = 0; step < static_cast<std::size_t>(steps); ++step)
    samples.push_back(sample_of(run_, fields[step], &totals[step * kinds]));
  return samples;
}

}  // namespace vlasov
