#include "simulation.hpp"

#include "initial_state.hpp"

#include <bkma/ops/copy.hpp>

#include <algorithm>

namespace vlasov {
namespace {

/// Steps that are queued before the host waits for their samples.
constexpr index steps_in_flight = 256;

/// A sixty-fourth of a process's rows, within 16 MiB. It is the same on every process.
bkma::dims stage_shape(const plasma_case& run, const processes& all) {
  const index rows =
      std::min(run.positions() / all.count() / 64, (index{1} << 21) / run.velocities());
  return {std::max<index>(rows, 1), run.velocities()};
}

/// Allocating too much fails on a GPU, but on a host the system kills the process later.
index checked_bytes(const bkma::queue& on, const plasma_case& run, const processes& all) {
  const bkma::dims stage = stage_shape(run, all);
  const index bytes = all.bytes_for(on, run.positions(), run.velocities()) +
                      stage[0] * stage[1] * index{sizeof(double)} + electric_field::bytes_for(run);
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

}  // namespace

simulation::simulation(const bkma::queue& on, const plasma_case& run, const processes& all)
    : queue_(on),
      run_(run),
      all_(all),
      planned_bytes_(checked_bytes(on, run, all)),
      own_(all.own_block(run.positions())),
      f_(all.spread(on, run.positions(), run.velocities())),
      stage_(on, stage_shape(run, all)),
      recent_(on, {steps_in_flight}),
      field_(on, run, all),
      streaming_plans_(plan_streaming(on, run, f_->columns(), all.own_block(run.velocities()))),
      acceleration_plans_(plan_acceleration(on, run, f_->rows(), field_.shifts_for(0))) {}

void simulation::start() {
  set_initial_state(queue_, run_, f_->rows(), own_);
  history_ = {measure(0)};
  const double density = history_[0].mass / (run_.x.length() * run_.y.length());
  if (density > 0.5 && density < 2) return;
  throw std::runtime_error(
      "the grid holds a density of " + std::to_string(density) +
      ", not 1; the populations need more points in velocity, or another v_max");
}

void simulation::resume(const history& samples, const row_source& source) {
  std::vector<double> on_host(static_cast<std::size_t>(stage_.size()));
  const index width = run_.velocities();
  for_stages(own_, [&](block part) {
    for (index row = 0; row < part.count; ++row)
      source(own_.first + part.first + row, std::span(on_host).subspan(row * width, width));
    stage_.copy_from(on_host);
    bkma::copy(queue_, staged_rows(part), own_rows(part));
  });
  history_ = samples;
  // A block of zeros has a checksum of zero, and so passes for sound in the file.
  if (!(std::abs(measure(step()).mass / samples.back().mass - 1) < 1e-11))
    throw std::runtime_error("its distribution lacks the mass that it records");
}

void simulation::advance(index steps) {
  for (index left = steps; left > 0; left -= steps_in_flight) {
    const index batch = std::min(left, steps_in_flight);
    for (index k = 0; k < batch; ++k) {
      field_.shifts_for(owed_at(step() + k) + run_.dt / 2);
      run_all(acceleration_plans_);
      f_->hold_columns();
      run_all(streaming_plans_);
      f_->hold_rows();
      field_.solve(f_->rows(), run_.dt / 2, recent_.data() + k);
    }
    const history measured = recent_.to_vector();
    history_.insert(history_.end(), measured.begin(), measured.begin() + batch);
  }
}

index simulation::device_bytes() const {
  index bytes = planned_bytes_;
  for (const plans* each : {&streaming_plans_, &acceleration_plans_}) {
    for (const bkma::plan& plan : *each) bytes += plan.summary().scratch_bytes;
  }
  return bytes;
}

std::vector<std::pair<std::string, std::function<void()>>> simulation::parts() {
  std::vector<std::pair<std::string, std::function<void()>>> named;
  for (int along = 0; along < run_.dims; ++along) {
    const std::string name = along == 0 ? "x" : "y";
    named.emplace_back(name, [this, along] { streaming_plans_[along].run(); });
    named.emplace_back("v" + name, [this, along] { acceleration_plans_[along].run(); });
  }
  named.emplace_back("field", [this] { field_.solve(f_->rows(), 0, recent_.data()); });
  named.emplace_back("layouts", [this] {
    f_->hold_columns();
    f_->hold_rows();
  });
  return named;
}

sample simulation::measure(index step) {
  field_.solve(f_->rows(), owed_at(step), recent_.data());
  return recent_.to_vector()[0];
}

bkma::view<double> simulation::own_rows(block part) const {
  const bkma::view<double> rows = f_->rows();
  return {rows.data() + part.first * rows.strides()[0],
          {part.count, run_.velocities()},
          rows.strides()};
}

bkma::view<double> simulation::staged_rows(block part) {
  return {stage_.data(), {part.count, run_.velocities()}};
}

void simulation::for_stages(block rows, const std::function<void(block)>& visit) const {
  const index most = stage_.shape()[0];
  for (index first = 0; first < rows.count; first += most)
    visit({first, std::min(most, rows.count - first)});
}

void simulation::send_rows(double accelerated_for, const row_sink& sink) {
  std::vector<double> on_host(static_cast<std::size_t>(stage_.size()));
  const index width = run_.velocities();
  const auto deliver = [&](block rows, block part) {
    for (index row = 0; row < part.count; ++row)
      sink(rows.first + part.first + row, std::span(on_host).subspan(row * width, width));
  };
  const bkma::view<const double> shifts = field_.shifts_for(accelerated_for);
  for_stages(own_, [&](block part) {
    bkma::copy(queue_, own_rows(part), staged_rows(part));
    if (accelerated_for != 0)
      run_all(plan_acceleration(queue_, run_, staged_rows(part),
                                {shifts.data() + 2 * part.first, {part.count, 2}}));
    stage_.copy_to(on_host);
    all_.leads() ? deliver(own_, part) : all_.send_to_leader(on_host);
  });
  for (int rank = 1; all_.leads() && rank < all_.count(); ++rank) {
    const block theirs = bkma::mpi::block_of(run_.positions(), rank, all_.count());
    for_stages(theirs, [&](block part) {
      all_.receive(rank, on_host);
      deliver(theirs, part);
    });
  }
}

}  // namespace vlasov
