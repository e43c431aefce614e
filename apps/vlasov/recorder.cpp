#include "recorder.hpp"

#include "plots.hpp"
#include "run_files.hpp"

namespace vlasov {
namespace {

/// A new checkpoint lies beside the old one until it is whole.
double bytes_to_write(const plasma_case& run, index step, earlier_output earlier) {
  const index snapshots =
      (run.steps - 1) / run.snapshot_every - step / run.snapshot_every + (step == 0 ? 2 : 1);
  const bool replaces =
      earlier != earlier_output::continue_it && run.steps - step > run.checkpoint_every;
  return static_cast<double>(snapshots + (replaces ? 2 : 1)) * sizeof(double) *
         static_cast<double>(run.points());
}

void publish_hdf5(const output_folder& folder, const std::string& name,
                  const std::function<void(const hdf5::file&)>& fill) {
  folder.publish(name, [&](const std::filesystem::path& path) {
    hdf5::file out = hdf5::file::create(path);
    fill(out);
    out.close();
  });
}

}  // namespace

recorder::recorder(const output_request& wanted, const plasma_case& run, const processes& all,
                   simulation& state)
    : run_(run), state_(state) {
  if (all.leads()) {
    folder_.emplace(wanted, bytes_to_write(run, state.step(), wanted.earlier));
    if (!wanted.keeps_case_file) folder_->publish_text(file_names::case_file, run.text);
  }
  all.meet();
}

index recorder::next_due() const {
  const auto next = [&](index every) { return (state_.step() / every + 1) * every; };
  return std::min({next(run_.snapshot_every), next(run_.checkpoint_every), run_.steps});
}

// The checkpoint comes last, so that a restart never skips a file.
void recorder::write_due() const {
  const index step = state_.step();
  const bool last = step == run_.steps;
  if (last || step % run_.snapshot_every == 0) write_snapshot(last);
  if (last || (step > 0 && step % run_.checkpoint_every == 0)) write_checkpoint();
}

void recorder::write_snapshot(bool with_plot) const {
  const std::size_t kinds = run_.plasma.size();
  std::vector<std::vector<double>> densities;
  for (std::size_t k = 0; k < kinds; ++k) densities.push_back(state_.field().density(k));
  if (!folder_) {
    for (std::size_t k = 0; k < kinds; ++k) state_.send_distribution(k, {});
    return;
  }
  std::vector<phase_plot> plots;
  publish_hdf5(*folder_, file_names::snapshot(state_.step()), [&](const hdf5::file& out) {
    for (const hdf5::variable& f : begin_snapshot(out, run_, state_, densities)) {
      const std::size_t kind = plots.size();
      phase_plot& plot = plots.emplace_back(run_, run_.plasma[kind]);
      state_.send_distribution(kind, [&](index position, std::span<const double> row) {
        f.write(position, row);
        if (with_plot) plot.add_row(position, row);
      });
    }
  });
  if (with_plot)
    folder_->publish_text(file_names::phase_plot, svg_of(plots, run_.time_at(state_.step())));
}

void recorder::write_checkpoint() const {
  if (!folder_) {
    for (std::size_t k = 0; k < run_.plasma.size(); ++k) state_.send_state(k, {});
    return;
  }
  publish_hdf5(*folder_, file_names::series,
               [&](const hdf5::file& out) { write_series(out, run_, state_.samples()); });
  publish_hdf5(*folder_, file_names::checkpoint, [&](const hdf5::file& out) {
    for (std::size_t k = 0;
         const hdf5::variable& f : begin_checkpoint(out, run_, state_.samples())) {
      state_.send_state(
          k++, [&](index position, std::span<const double> row) { f.write(position, row); });
    }
  });
}

void recorder::write_series_plots(const std::optional<fitted_wave>& fit) const {
  if (!folder_) return;
  folder_->publish_text(file_names::field_plot, field_plot(run_, state_.samples(), fit));
  folder_->publish_text(file_names::conservation_plot, conservation_plot(run_, state_.samples()));
}

}  // namespace vlasov
