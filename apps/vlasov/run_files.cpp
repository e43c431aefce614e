#include "run_files.hpp"

#include "failure.hpp"

namespace vlasov {
namespace {

constexpr index format_version = 1;
constexpr const char* checkpoint_kind = "bkma-vlasov checkpoint";

struct series {
  const char* name;
  const char* meaning;
  double sample::* member;
};

constexpr series stored_series[] = {
    {"field_energy", "energy of the electric field", &sample::field_energy},
    {"kinetic_energy", "kinetic energy", &sample::kinetic_energy},
    {"mass", "integral of f", &sample::mass},
    {"l2_norm", "L2 norm of f", &sample::l2_norm},
    {"mode_real", "real part of the perturbed mode of Ex", &sample::mode_real},
    {"mode_imag", "imaginary part of the perturbed mode of Ex", &sample::mode_imag}};

std::vector<double> tabulate(index count, const std::function<double(index)>& value) {
  std::vector<double> values;
  for (index i = 0; i < count; ++i) values.push_back(value(i));
  return values;
}

void write_heading(const hdf5::file& out, const char* kind, const plasma_case& run, index step) {
  out.set("format", std::string(kind));
  out.set("format_version", format_version);
  out.set("config", run.text);
  out.set("step", step);
}

void add_time(const hdf5::file& out, const std::vector<double>& times) {
  out.add_coordinate("time", "time, in inverse plasma frequencies", times);
}

void add_series(const hdf5::file& out, const plasma_case& run, const history& samples) {
  const index count = std::ssize(samples);
  add_time(out, tabulate(count, [&](index step) { return run.time_at(step); }));
  const auto add = [&](const char* name, const char* meaning, const auto& member) {
    out.add(name, meaning, {"time"}, 1).write(0, tabulate(count, [&](index step) {
                                                return std::invoke(member, samples[step]);
                                              }));
  };
  for (const series& each : stored_series) add(each.name, each.meaning, each.member);
  add("total_energy", "kinetic and field energy", &sample::total_energy);
}

/// Returns their names, in the distribution's order.
std::vector<const char*> add_grid(const hdf5::file& out, const plasma_case& run) {
  std::vector<const char*> names;
  const auto add = [&](const char* name, const char* meaning, const axis& along) {
    out.add_coordinate(name, meaning, tabulate(along.points, [&](index i) { return along.at(i); }));
    names.push_back(name);
  };
  add("x", "x, in Debye lengths", run.x);
  if (run.dims == 2) add("y", "y, in Debye lengths", run.y);
  add("vx", "velocity along x, in thermal speeds", run.vx);
  if (run.dims == 2) add("vy", "velocity along y, in thermal speeds", run.vy);
  return names;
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

hdf5::variable begin_snapshot(const hdf5::file& out, const plasma_case& run,
                              const simulation& now) {
  write_heading(out, "bkma-vlasov snapshot", run, now.step());
  add_time(out, {run.time_at(now.step())});
  std::vector<const char*> axes = add_grid(out, run);
  axes.insert(axes.begin(), "time");
  const std::vector<const char*> in_space(axes.begin(), axes.end() - run.dims);
  out.add("density", "density of electrons", in_space, run.dims).write(0, now.field().density());
  out.add("Ex", "electric field along x", in_space, run.dims).write(0, now.field().component(0));
  if (run.dims == 2)
    out.add("Ey", "electric field along y", in_space, run.dims).write(0, now.field().component(1));
  return out.add("f", "distribution of electrons", axes, run.dims);
}

hdf5::variable begin_checkpoint(const hdf5::file& out, const plasma_case& run,
                                const history& samples) {
  write_heading(out, checkpoint_kind, run, std::ssize(samples) - 1);
  add_series(out, run, samples);
  return out.add("f", "distribution of electrons, before the step's last acceleration",
                 add_grid(out, run), run.dims);
}

checkpoint::checkpoint(const std::filesystem::path& path) try
    : path_(path), file_(hdf5::file::open(path)) {
  if (!file_.has("format") || file_.text("format") != checkpoint_kind)
    fail("it is some other HDF5 file");
  if (const index version = file_.whole("format_version"); version != format_version)
    fail("its format has version {}, and this program reads version {}", version, format_version);
  case_text_ = file_.text("config");
  const index step = file_.whole("step");
  if (step < 0 || file_.find("time", 1).shape()[0] - 1 != step)
    fail("its series do not end at its step");
  samples_.resize(static_cast<std::size_t>(step + 1));
  std::vector<double> values(samples_.size());
  for (const series& each : stored_series) {
    file_.find(each.name, 1).read(0, values);
    for (std::size_t k = 0; k < values.size(); ++k) samples_[k].*each.member = values[k];
  }
} catch (const std::runtime_error& cause) {
  refuse(path, cause);
}

void checkpoint::load_into(simulation& fresh, const plasma_case& run) const try {
  const hdf5::variable f = file_.find("f", run.dims);
  if (f.shape() != run.grid()) fail("its distribution has the shape {}", to_string(f.shape()));
  fresh.resume(samples_, [&](index position, std::span<double> row) { f.read(position, row); });
} catch (const bkma::error&) {
  throw;
} catch (const std::runtime_error& cause) {
  refuse(path_, cause);
}

}  // namespace vlasov
