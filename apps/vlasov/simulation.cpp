#include "simulation.hpp"

#include "collisions.hpp"
#include "initial_state.hpp"

#include <algorithm>

namespace vlasov {
namespace {

/// Allocating too much fails on a GPU, but on a host the system kills the process later. The first
/// process has the largest boxes, and all judge by those.
index checked_bytes(const bkma::queue& on, const plasma_case& run, const processes& all,
                    const process_grid& grid) {
  index bytes = row_stage::bytes_for(run, all) + electric_field::bytes_for(run);
  for (const species& kind : run.plasma) {
    const box own = grid.box_of(0, run.shape_of(kind));
    bytes += own.size() * index{sizeof(double)} + box_moments::bytes_for(own) +
             acceleration::bytes_for(run, own);
  }
  const index sharing = on.limits().gpu ? 1 : all.count_on_machine();
  const index usable = on.limits().memory_bytes / 100 * 95 / sharing;
  if (bytes <= usable) return bytes;
  char needs[80];
  std::snprintf(needs, sizeof needs, "%.1f GB of memory for each process, but %.1f",
                1e-9 * static_cast<double>(bytes), 1e-9 * static_cast<double>(usable));
  throw std::runtime_error("the grid " + to_string(run.grid()) + " is too large: it needs " +
                           needs + " GB can be had on " + on.name() +
                           "; use a smaller grid, or more machines");
}

box own_box(const plasma_case& run, const species& kind, const processes& all,
            const process_grid& grid) {
  return grid.box_of(all.rank(), run.shape_of(kind));
}

}  // namespace

simulation::distribution::distribution(const bkma::queue& on, const plasma_case& run,
                                       const species& its_kind, const processes& all,
                                       const process_grid& grid)
    : kind(its_kind),
      memory(on, own_box(run, kind, all, grid).shape()),
      split(all.connect(on, grid)),
      values{on, run.dims, bkma::view_of(memory), own_box(run, kind, all, grid), split.get()},
      stream(plan_streaming(run, kind, values)),
      sums(kind, values),
      accelerate(run, kind, values),
      collide(plan_collisions(run, kind, values)) {}

simulation::simulation(const bkma::queue& on, const plasma_case& run, const processes& all,
                       const process_grid& grid)
    : run_(run),
      all_(all),
      planned_bytes_(checked_bytes(on, run, all, grid)),
      field_(on, run, all, own_box(run, run.electrons(), all, grid), add_species(on, grid)),
      recent_(on, run, all, plasma_.front().values.place),
      stage_(on, run, all, grid) {}

std::vector<const moments*> simulation::add_species(const bkma::queue& on,
                                                    const process_grid& grid) {
  std::vector<const moments*> integrals;
  for (const species& kind : run_.plasma)
    integrals.push_back(plasma_.emplace_back(on, run_, kind, all_, grid).sums.integrals());
  return integrals;
}

void simulation::start() {
  for (const distribution& each : plasma_) set_initial_state(run_, each.kind, each.values);
  history_ = {measure(0)};
  for (std::size_t k = 0; const species& kind : run_.plasma) {
    const double density = history_[0].mass_of[k++] / (run_.x.length() * run_.y.length());
    if (density > kind.density() / 2 && density < 2 * kind.density()) continue;
    throw std::runtime_error("the grid holds a density of " + std::to_string(density) +
                             (kind.name.empty() ? "" : " for " + kind.name) + ", not " +
                             std::to_string(kind.density()) +
                             "; the populations need more points in velocity, or another v_max");
  }
}

// Each process reads only its own rows, but all learn of the sums.
void simulation::start(const row_sources& sources) {
  for (const distribution& each : plasma_) stage_.load(each.kind, each.values, sources(each.kind));
  history_ = {measure(0)};
  if (!std::isfinite(history_[0].l2_norm))
    throw std::runtime_error("its distribution has a NaN, an infinity or a huge value");
  for (std::size_t k = 0; k < plasma_.size(); ++k) {
    if (history_[0].mass_of[k] <= 0) throw std::runtime_error("its distribution has no mass");
  }
}

void simulation::resume(const history& samples, const row_sources& sources) {
  for (const distribution& each : plasma_) stage_.load(each.kind, each.values, sources(each.kind));
  history_ = samples;
  const sample found = measure(step());
  // A block of zeros has a checksum of zero, and so passes for sound in the file.
  for (std::size_t k = 0; k < plasma_.size(); ++k) {
    if (!(std::abs(found.mass_of[k] / samples.back().mass_of[k] - 1) < 1e-11))
      throw std::runtime_error("its distribution lacks the mass that it records");
  }
}

void simulation::advance(index steps) {
  const index sent_before = all_bytes_sent();
  for (index left = steps; left > 0; left -= logbook::most_steps) {
    const index batch = std::min(left, logbook::most_steps);
    for (index k = 0; k < batch; ++k) {
      for (distribution& each : plasma_) {
        each.accelerate.run(field_, owed_at(step() + k) + run_.dt / 2);
        run_all(each.collide);
        run_all(each.stream);
      }
      solve_field(step() + k + 1, k);
    }
    const history measured = recent_.read(batch);
    history_.insert(history_.end(), measured.begin(), measured.end());
  }
  bytes_sent_ += all_bytes_sent() - sent_before;
}

void simulation::solve_field(index step, index place) {
  for (const distribution& each : plasma_) each.sums.measure();
  field_.solve(run_.time_at(step), recent_.field_at(place));
  for (std::size_t k = 0; k < plasma_.size(); ++k)
    recent_.note(place, k, plasma_[k].sums.integrals(), field_, owed_at(step));
}

sample simulation::measure(index step) {
  solve_field(step, 0);
  return recent_.read(1)[0];
}

index simulation::all_bytes_sent() const {
  index bytes = all_.bytes_sent_for_sums();
  for (const distribution& each : plasma_) bytes += each.split ? each.split->bytes_sent() : 0;
  return bytes;
}

index simulation::device_bytes() const {
  index bytes = planned_bytes_;
  for (const distribution& each : plasma_)
    bytes += scratch_of(each.stream) + each.accelerate.scratch_bytes() + scratch_of(each.collide);
  return bytes;
}

std::vector<std::pair<std::string, std::function<void()>>> simulation::parts() {
  distribution& electrons = plasma_.front();
  return {{"x", [&] { electrons.stream.front().run(); }},
          {"y", [&] { electrons.stream.back().run(); }},
          {"v", [&] { electrons.accelerate.run(field_, run_.dt); }},
          {"field", [this] { solve_field(1, 0); }}};
}

void simulation::send_state(std::size_t kind, const row_sink& sink) {
  stage_.send(plasma_[kind].kind, plasma_[kind].values, sink);
}

void simulation::send_distribution(std::size_t kind, const row_sink& sink) {
  if (step() == 0) return send_state(kind, sink);
  stage_.send(plasma_[kind].kind, plasma_[kind].values, sink, [&](const phase_block& rows) {
    acceleration(run_, plasma_[kind].kind, rows).run(field_, owed_at(step()));
  });
}

}  // namespace vlasov
