#include "run_files.hpp"

#include "failure.hpp"

namespace vlasov {
namespace {

constexpr index format_version = 2;
constexpr const char* checkpoint_kind = "bkma-vlasov checkpoint";

/// A variable over time. Some have several values for each step, along the coordinate `mode`.
struct series {
  std::string name;
  std::string meaning;
  /// The first format that has it.
  index since;
  std::function<double*(sample&)> in;
  std::size_t width = 1;
};

/// The electrons' variables have plain names, and those of other species end in theirs.
std::string named_for(const species& kind, const std::string& name) {
  return kind.name.empty() ? name : name + "_" + kind.name;
}

std::string words_for(const species& kind) { return kind.name.empty() ? "electrons" : kind.name; }

std::vector<series> stored_series(const plasma_case& run) {
  const auto member = [](double sample::* which) {
    return [which](sample& each) { return &(each.*which); };
  };
  std::vector<series> all{
      {"field_energy", "energy of the electric field", 1, member(&sample::field_energy)},
      {"kinetic_energy", "kinetic energy", 1, member(&sample::kinetic_energy)},
      {"mass", "integral of f", 1, member(&sample::mass)},
      {"l2_norm", "L2 norm of f", 1, member(&sample::l2_norm)},
      {"mode_real", "real part of the perturbed mode of Ex", 1, member(&sample::mode_real)},
      {"mode_imag", "imaginary part of the perturbed mode of Ex", 1, member(&sample::mode_imag)},
      {"entropy", "integral of -f ln f, where f is positive", 2, member(&sample::entropy)},
      {"min_f", "least value of f", 2, member(&sample::min_f)}};
  for (std::size_t k = 0; k < static_cast<std::size_t>(run.dims); ++k) {
    const char along = "xy"[k];
    all.push_back({fmt::format("momentum_{}", along), fmt::format("momentum along {}", along), 2,
                   [k](sample& each) { return &each.momentum[k]; }});
    for (const std::size_t part : {0U, 1U}) {
      all.push_back({fmt::format("E{}_modes_{}", along, part == 0 ? "real" : "imag"),
                     fmt::format("{} part of the modes of E{} along {}",
                                 part == 0 ? "real" : "imaginary", along, along),
                     2, [=](sample& each) { return each.modes[2 * k + part].data(); },
                     recorded_modes});
    }
  }
  for (std::size_t k = 0; run.plasma.size() > 1 && k < run.plasma.size(); ++k) {
    const std::string name = words_for(run.plasma[k]);
    all.push_back({"mass_" + name, "integral of f of " + name, 2,
                   [k](sample& each) { return &each.mass_of[k]; }});
    all.push_back({"kinetic_energy_" + name, "kinetic energy of " + name, 2,
                   [k](sample& each) { return &each.kinetic_energy_of[k]; }});
  }
  return all;
}

std::vector<double> tabulate(index count, const std::function<double(index)>& value) {
  std::vector<double> values;
  for (index i = 0; i < count; ++i) values.push_back(value(i));
  return values;
}

void write_heading(const hdf5::file& out, const char* kind, const plasma_case& run, index step) {
  out.set("format", std::string(kind));
  out.set("format_version", format_version);
  out.set("bkma_version", std::string(BKMA_VERSION));
  out.set("config", run.text);
  out.set("step", step);
}

void add_time(const hdf5::file& out, const std::vector<double>& times) {
  out.add_coordinate("time", "time, in inverse plasma frequencies", times);
}

void add_series(const hdf5::file& out, const plasma_case& run, const history& samples) {
  const index count = std::ssize(samples);
  add_time(out, tabulate(count, [&](index step) { return run.time_at(step); }));
  out.add_coordinate("mode", "wavelengths in the box",
                     tabulate(recorded_modes, [](index k) { return static_cast<double>(k + 1); }));
  for (const series& each : stored_series(run)) {
    std::vector<double> values;
    for (sample step : samples)
      values.insert(values.end(), each.in(step), each.in(step) + each.width);
    std::vector<std::string> axes{"time"};
    if (each.width > 1) axes.emplace_back("mode");
    out.add(each.name, each.meaning, axes, static_cast<int>(axes.size())).write(0, values);
  }
  out.add("total_energy", "kinetic and field energy", {"time"}, 1)
      .write(0, tabulate(count, [&](index step) { return samples[step].total_energy(); }));
}

void add_axis(const hdf5::file& out, const std::string& name, const char* meaning,
              const axis& along, std::vector<std::string>& names) {
  out.add_coordinate(name, meaning, tabulate(along.points, [&](index i) { return along.at(i); }));
  names.push_back(name);
}

/// Returns their names, after those that are given.
std::vector<std::string> add_positions(const hdf5::file& out, const plasma_case& run,
                                       std::vector<std::string> names) {
  add_axis(out, "x", "x, in Debye lengths", run.x, names);
  if (run.dims == 2) add_axis(out, "y", "y, in Debye lengths", run.y, names);
  return names;
}

std::vector<hdf5::variable> add_distributions(const hdf5::file& out, const plasma_case& run,
                                              const std::vector<std::string>& in_space,
                                              const char* moment) {
  std::vector<hdf5::variable> all;
  for (const species& kind : run.plasma) {
    std::vector<std::string> axes = in_space;
    add_axis(out, named_for(kind, "vx"), "velocity along x, in thermal speeds", kind.vx, axes);
    if (run.dims == 2)
      add_axis(out, named_for(kind, "vy"), "velocity along y, in thermal speeds", kind.vy, axes);
    all.push_back(out.add(named_for(kind, "f"), "distribution of " + words_for(kind) + moment, axes,
                          run.dims));
  }
  return all;
}

/// A snapshot's distribution has one time before its other axes.
row_source rows_in(const hdf5::file& in, const plasma_case& run, const species& kind) {
  const std::string name = named_for(kind, "f");
  if (!in.has_variable(name)) fail("it has no variable {}", name);
  const auto f = std::make_shared<hdf5::variable>(in.find(name, run.dims));
  const bkma::dims wanted = run.shown(run.shape_of(kind));
  const bkma::dims& found = f->shape();
  const bool has_time = found.rank() == wanted.rank() + 1 && found[0] == 1;
  if (!std::equal(found.begin() + (has_time ? 1 : 0), found.end(), wanted.begin(), wanted.end()))
    fail("its {} has the shape {}, and the grid is {}", name, to_string(found), to_string(wanted));
  return [f](index position, std::span<double> row) { f->read(position, row); };
}

[[noreturn]] void refuse(const std::filesystem::path& path, const std::exception& cause) {
  fail("{} is damaged, or is not a checkpoint that this version can read: {}", path.string(),
       cause.what());
}

}  // namespace

void write_series(const hdf5::file& out, const plasma_case& run, const history& samples) {
  write_heading(out, "bkma-vlasov series", run, std::ssize(samples) - 1);
  add_series(out, run, samples);
}

std::vector<hdf5::variable> begin_snapshot(const hdf5::file& out, const plasma_case& run,
                                           const simulation& now,
                                           const std::vector<std::vector<double>>& densities) {
  write_heading(out, "bkma-vlasov snapshot", run, now.step());
  add_time(out, {run.time_at(now.step())});
  const std::vector<std::string> in_space = add_positions(out, run, {"time"});
  for (std::size_t k = 0; const species& kind : run.plasma) {
    out.add(named_for(kind, "density"), "density of " + words_for(kind), in_space, run.dims)
        .write(0, densities[k++]);
  }
  out.add("Ex", "electric field along x", in_space, run.dims).write(0, now.field().component(0));
  if (run.dims == 2)
    out.add("Ey", "electric field along y", in_space, run.dims).write(0, now.field().component(1));
  return add_distributions(out, run, in_space, "");
}

std::vector<hdf5::variable> begin_checkpoint(const hdf5::file& out, const plasma_case& run,
                                             const history& samples) {
  write_heading(out, checkpoint_kind, run, std::ssize(samples) - 1);
  add_series(out, run, samples);
  return add_distributions(out, run, add_positions(out, run, {}),
                           ", before the step's last acceleration");
}

void start_from_initial_file(simulation& fresh, const plasma_case& run) try {
  const hdf5::file in = hdf5::file::open(run.initial_file);
  fresh.start([&](const species& kind) { return rows_in(in, run, kind); });
} catch (const std::runtime_error& cause) {
  fail("cannot start from {}: {}", run.initial_file, cause.what());
}

checkpoint::checkpoint(const std::filesystem::path& path) try
    : path_(path), file_(hdf5::file::open(path)) {
  if (!file_.has("format") || file_.text("format") != checkpoint_kind)
    fail("it is some other HDF5 file");
  version_ = file_.whole("format_version");
  if (version_ < 1 || version_ > format_version) {
    fail("its format has version {}, and this program reads versions 1 to {}", version_,
         format_version);
  }
  case_text_ = file_.text("config");
  step_ = file_.whole("step");
  if (step_ < 0 || file_.find("time", 1).shape()[0] - 1 != step_)
    fail("its series do not end at its step");
} catch (const std::runtime_error& cause) {
  refuse(path, cause);
}

/// What an earlier format did not record is NaN.
history checkpoint::read_samples(const plasma_case& run) const {
  history samples(static_cast<std::size_t>(step_ + 1));
  for (const series& each : stored_series(run)) {
    std::vector<double> values(samples.size() * each.width, NAN);
    if (each.since <= version_) file_.find(each.name, each.width > 1 ? 2 : 1).read(0, values);
    for (std::size_t k = 0; k < samples.size(); ++k)
      std::copy_n(&values[k * each.width], each.width, each.in(samples[k]));
  }
  if (run.plasma.size() == 1) samples.back().mass_of[0] = samples.back().mass;
  return samples;
}

void checkpoint::load_into(simulation& fresh, const plasma_case& run) const try {
  fresh.resume(read_samples(run), [&](const species& kind) { return rows_in(file_, run, kind); });
} catch (const bkma::error&) {
  throw;
} catch (const std::runtime_error& cause) {
  refuse(path_, cause);
}

}  // namespace vlasov
