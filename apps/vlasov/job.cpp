#include "job.hpp"

#include "common/progress.hpp"
#include "failure.hpp"
#include "recorder.hpp"
#include "resolve.hpp"

#include <algorithm>

namespace vlasov {
namespace {

namespace fs = std::filesystem;

/// About a tenth of a second's worth. Every process must find the same number.
index steps_between_looks(const plasma_case& run, const processes& all) {
  const index points = run.points() / all.count();
  return std::clamp<index>((index{1} << 24) / std::max<index>(points, 1), 1, 256);
}

/// Intervals that were left to their defaults follow the run's new length.
settings without_default_intervals(settings stored) {
  settings bare = stored;
  bare.erase("snapshot_every");
  bare.erase("checkpoint_every");
  const plasma_case had = resolve(stored);
  const plasma_case usual = resolve(bare);
  if (had.snapshot_every == usual.snapshot_every) stored.erase("snapshot_every");
  if (had.checkpoint_every == usual.checkpoint_every) stored.erase("checkpoint_every");
  return stored;
}

/// Returns the seconds spent in steps.
double run_to_end(simulation& state, const plasma_case& run, const processes& all,
                  const std::optional<recorder>& files) {
  apps::progress_bar progress("step", state.step(), run.steps);
  std::chrono::duration<double> stepping{};
  if (files && (state.step() == 0 || state.step() == run.steps)) files->write_due();
  while (state.step() < run.steps) {
    const index stop = files ? files->next_due() : run.steps;
    const auto start = std::chrono::steady_clock::now();
    state.advance(std::min(stop - state.step(), steps_between_looks(run, all)));
    stepping += std::chrono::steady_clock::now() - start;
    if (!std::isfinite(state.samples().back().total_energy()))
      fail("the solution is no longer finite at step {}; try a smaller dt", state.step());
    if (files) files->write_due();
    if (all.leads()) progress.show(state.step());
  }
  return stepping.count();
}

}  // namespace

job::job(request asked) : asked_(std::move(asked)) {
  if (asked_.output && asked_.output->empty()) fail("--output needs a folder's name");
  if (asked_.restart) open_checkpoint(*asked_.restart);
  std::optional<settings> stored;
  if (checkpoint_)
    stored = without_default_intervals(
        settings::parse(checkpoint_->case_text(), "the checkpoint's case"));
  std::optional<settings> given = asked_.case_name ? settings::named(*asked_.case_name) : stored;
  if (!given)
    fail("name a case: landau, two-stream, bump-on-tail or a YAML file; --help says more");
  for (const auto& [name, value] : asked_.overrides) given->set(name, value);
  run_ = resolve(*given);
  if (!checkpoint_ || !stored) return;
  check_continues(resolve(*stored), run_);
  if (const index done = checkpoint_->step(); done > run_.steps)
    fail("the checkpoint is at step {}, past this run's {} steps; --steps counts from the start",
         done, run_.steps);
}

void job::open_checkpoint(fs::path path) {
  if (path.empty() && !asked_.output)
    fail("--restart needs a checkpoint, or the run's folder as --output");
  if (path.empty()) path = asked_.output.value_or("") / file_names::checkpoint;
  if (fs::is_directory(path)) path /= file_names::checkpoint;
  if (!fs::is_regular_file(path)) fail("there is no checkpoint at {}", path.string());
  if (!asked_.output && path.filename() != file_names::checkpoint)
    fail("a restart from {} starts a branch, which needs a folder of its own as --output",
         path.string());
  checkpoint_.emplace(path);
  asked_.output = asked_.output.value_or(path.has_parent_path() ? path.parent_path() : ".");
  std::error_code absent;
  continues_ = fs::equivalent(path, *asked_.output / file_names::checkpoint, absent);
  asked_.restart = path;
}

output_request job::output_in(const fs::path& folder) const {
  using enum earlier_output;
  output_request wanted{folder, continues_ ? continue_it : (asked_.overwrite ? remove : refuse)};
  if (asked_.restart && !continues_) wanted.inputs.push_back(*asked_.restart);
  if (!asked_.restart && !run_.initial_file.empty()) wanted.inputs.emplace_back(run_.initial_file);
  if (asked_.case_name && !is_preset(*asked_.case_name)) {
    std::error_code absent;
    wanted.keeps_case_file =
        continues_ && fs::equivalent(*asked_.case_name, folder / file_names::case_file, absent);
    if (!wanted.keeps_case_file) wanted.inputs.emplace_back(*asked_.case_name);
  }
  return wanted;
}

outcome job::run(const processes& all) {
  const bkma::queue device = all.open_queue(asked_.device);
  const process_grid grid = choose_process_grid(run_, all.count(), asked_.ranks);
  simulation state(device, run_, all, grid);
  if (checkpoint_) {
    checkpoint_->load_into(state, run_);
  } else if (!run_.initial_file.empty()) {
    start_from_initial_file(state, run_);
  } else {
    state.start();
  }
  // While it is open, the disk cannot take back its room.
  checkpoint_.reset();

  std::optional<recorder> files;
  if (asked_.output) files.emplace(output_in(*asked_.output), run_, all, state);
  const index steps = run_.steps - state.step();
  const double seconds = run_to_end(state, run_, all, files);

  outcome found{device,       state.samples(), fit_wave(state.samples(), run_),
                std::nullopt, std::nullopt,    state.device_bytes(),
                grid};
  double negated_bytes[] = {-static_cast<double>(state.bytes_sent())};
  all.find_least(negated_bytes);
  if (steps > 0) {
    found.seconds_per_step = seconds / static_cast<double>(steps);
    found.bytes_sent_per_step = std::abs(negated_bytes[0]) / static_cast<double>(steps);
  }
  if (files) files->write_series_plots(found.fit);
  return found;
}

}  // namespace vlasov
