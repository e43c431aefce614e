// Strang splitting: accelerate for half a step, stream for a step, and accelerate for half a step.
// Accelerating leaves the field as it is, so each step's second half joins the next step's first.
// Between steps the distribution is therefore owed half a step's acceleration. Collisions come just
// before the streaming.
#pragma once

#include "acceleration.hpp"
#include "logbook.hpp"
#include "row_stage.hpp"
#include "streaming.hpp"

#include <deque>

namespace vlasov {

class simulation {
 public:
  /// Gives the source of a species' rows.
  using row_sources = std::function<row_source(const species&)>;

  /// Refuses a case that does not fit the device. Call `start` or `resume` next.
  simulation(const bkma::queue& on, const plasma_case& run, const processes& all,
             const process_grid& grid);
  simulation(const bkma::queue& on, const plasma_case& run, const processes& all)
      : simulation(on, run, all, choose_process_grid(run, all.count())) {}

  /// From the populations, or from rows.
  void start();
  void start(const row_sources& sources);
  /// `sources` give what `send_state` gave when the run had these samples.
  void resume(const history& samples, const row_sources& sources);
  void advance(index steps);

  index step() const { return std::ssize(history_) - 1; }
  const history& samples() const { return history_; }
  const electric_field& field() const { return field_; }
  /// What this process has allocated on its device.
  index device_bytes() const;
  /// What it has sent to others in all its steps.
  index bytes_sent() const { return bytes_sent_; }

  /// These give the leader's `sink` every row of a species in order, and leave the run as it is.
  /// The state is what a restart needs, and the distribution is f at the time of this step.
  void send_state(std::size_t kind, const row_sink& sink);
  void send_distribution(std::size_t kind, const row_sink& sink);

  /// A step's parts by name, for timing. The run means nothing once they have been called.
  std::vector<std::pair<std::string, std::function<void()>>> parts();

 private:
  /// This process's box of one species, and all that is done to it.
  struct distribution {
    distribution(const bkma::queue& on, const plasma_case& run, const species& its_kind,
                 const processes& all, const process_grid& grid);

    const species& kind;
    bkma::array<double> memory;
    std::unique_ptr<split_axes> split;
    phase_block values;
    plans stream;
    box_moments sums;
    acceleration accelerate;
    plans collide;
  };

  std::vector<const moments*> add_species(const bkma::queue& on, const process_grid& grid);
  double owed_at(index step) const { return step == 0 ? 0 : run_.dt / 2; }
  /// Measures the moments, solves for their field, and notes both in a place of the logbook.
  void solve_field(index step, index place);
  sample measure(index step);
  index all_bytes_sent() const;

  const plasma_case& run_;
  const processes& all_;
  index planned_bytes_;
  std::deque<distribution> plasma_;
  electric_field field_;
  logbook recent_;
  row_stage stage_;
  history history_;
  index bytes_sent_ = 0;
};

}  // namespace vlasov
