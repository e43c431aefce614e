// Strang splitting: accelerate for half a step, stream for a step, and accelerate for half a step.
// Accelerating leaves the field as it is, so each step's second half joins the next step's first.
// Between steps the distribution is therefore owed half a step's acceleration.
#pragma once

#include "advection.hpp"
#include "field.hpp"

#include <functional>

namespace vlasov {

class simulation {
 public:
  /// A row is all the velocities of one position.
  using row_source = std::function<void(index position, std::span<double> row)>;
  using row_sink = std::function<void(index position, std::span<const double> row)>;

  /// Refuses a case that does not fit the device. Call `start` or `resume` next.
  simulation(const bkma::queue& on, const plasma_case& run, const processes& all);

  void start();
  /// `source` gives what `send_state` gave when the run had these samples.
  void resume(const history& samples, const row_source& source);
  void advance(index steps);

  index step() const { return std::ssize(history_) - 1; }
  const history& samples() const { return history_; }
  const electric_field& field() const { return field_; }
  /// What this process has allocated on its device.
  index device_bytes() const;

  /// These give the leader's `sink` every row in order, and leave the run as it is. The state is
  /// what a restart needs, and the distribution is f at the time of this step.
  void send_state(const row_sink& sink) { send_rows(0, sink); }
  void send_distribution(const row_sink& sink) { send_rows(owed_at(step()), sink); }

  /// A step's parts by name, for timing. The run means nothing once they have been called.
  std::vector<std::pair<std::string, std::function<void()>>> parts();

 private:
  double owed_at(index step) const { return step == 0 ? 0 : run_.dt / 2; }
  sample measure(index step);
  bkma::view<double> own_rows(block part) const;
  bkma::view<double> staged_rows(block part);
  /// Calls `visit` with each stageful of the rows, counted from their first.
  void for_stages(block rows, const std::function<void(block)>& visit) const;
  void send_rows(double accelerated_for, const row_sink& sink);

  bkma::queue queue_;
  const plasma_case& run_;
  const processes& all_;
  index planned_bytes_;
  block own_;
  std::unique_ptr<phase_space> f_;
  /// Rows pass through here on their way to and from the host.
  bkma::array<double> stage_;
  bkma::array<sample> recent_;
  electric_field field_;
  plans streaming_plans_;
  plans acceleration_plans_;
  history history_;
};

}  // namespace vlasov
