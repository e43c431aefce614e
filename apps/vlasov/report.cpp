#include "report.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>
#include <nlohmann/json.hpp>

namespace vlasov {
namespace {

using json = nlohmann::ordered_json;

json from_yaml(const YAML::Node& node) {
  // The tag of text in quotes is "!".
  if (node.IsScalar())
    return node.Tag() != "!" && json::accept(node.Scalar()) ? json::parse(node.Scalar())
                                                            : json(node.Scalar());
  json all;
  for (const auto& entry : node) {
    if (node.IsSequence()) {
      all.push_back(from_yaml(entry));
    } else {
      all[entry.first.Scalar()] = from_yaml(entry.second);
    }
  }
  return all;
}

/// The largest change from the first value, over that value.
template <class Member>
double drift(const history& samples, Member member) {
  double largest = 0;
  for (const sample& each : samples)
    largest = std::max(largest,
                       std::abs(std::invoke(member, each) / std::invoke(member, samples[0]) - 1));
  return largest;
}

double least_f(const history& samples) {
  double least = HUGE_VAL;
  for (const sample& each : samples) least = std::fmin(least, each.min_f);
  return least;
}

void warn_of_doubts(const plasma_case& run, const outcome& found) {
  const auto warn = [](const std::string& doubt) { fmt::print(stderr, "warning: {}\n", doubt); };
  if (drift(found.samples, &sample::mass) > 1e-6)
    warn("mass has crossed the edge of the velocities; raise v_max, or use more points along them");
  if (run.time_at(run.steps + 1) < run.fit_window.to) {
    warn(fmt::format("the run ends at time {:g}, and the fit needs {:g} to be trusted",
                     run.time_at(run.steps), run.fit_window.to));
  }
  if (found.fit && found.fit->poor) {
    warn(fmt::format(
        "the fit is poor, as the field has no one clear rate from time {:.3g} to {:.3g}; choose a "
        "fit_window with several periods, in which field.svg is straight",
        found.fit->window.from, found.fit->window.to));
  }
  const double rate = run.theory.imag();
  if (found.fit && run.has_theory() &&
      std::abs(found.fit->rate - rate) > 0.05 * std::abs(rate) + 1e-4) {
    warn(
        fmt::format("the fitted rate is {:.3g}, but linear theory has {:.3g}; the wave may be too "
                    "strong to be linear, "
                    "or the grid, v_max, dt or fit_window may not suit it",
                    found.fit->rate, rate));
  }
}

json as_facts(const job& work, const outcome& found, const processes& all) {
  const plasma_case& run = work.plasma();
  const bkma::dims grid = run.grid();
  const bkma::dims ranks = run.shown(found.grid.ranks);
  const std::optional<fitted_wave>& fit = found.fit;
  const std::optional<std::filesystem::path>& output = work.output();
  return {{"device", to_string(found.device.backend())},
          {"device_name", found.device.name()},
          {"ranks", all.count()},
          {"process_grid", std::vector(ranks.begin(), ranks.end())},
          {"through_host", all.trade_through_host(found.device)},
          {"dims", run.dims},
          {"k", run.k},
          {"grid", std::vector(grid.begin(), grid.end())},
          {"steps", run.steps},
          {"dt", run.dt},
          {"rate", fit ? json(fit->rate) : json()},
          {"frequency", fit ? json(fit->frequency) : json()},
          {"fit_window", fit ? json{fit->window.from, fit->window.to} : json()},
          {"fit_method", fit ? json(fit->of_envelope ? "envelope" : "matrix_pencil") : json()},
          {"fit_is_poor", fit ? json(fit->poor) : json()},
          {"theory_rate", run.has_theory() ? json(run.theory.imag()) : json()},
          {"theory_frequency", run.has_theory() ? json(run.theory.real()) : json()},
          {"field_energy", found.samples.back().field_energy},
          {"mass_drift", drift(found.samples, &sample::mass)},
          {"energy_drift", drift(found.samples, &sample::total_energy)},
          {"l2_drift", drift(found.samples, &sample::l2_norm)},
          {"min_f", least_f(found.samples)},
          {"seconds_per_step", found.seconds_per_step ? json(*found.seconds_per_step) : json()},
          {"bytes_sent_per_step",
           found.bytes_sent_per_step ? json(std::llround(*found.bytes_sent_per_step)) : json()},
          {"distribution_bytes", run.points() * index{sizeof(double)}},
          {"device_bytes", found.device_bytes},
          {"output", output ? json(output->string()) : json()}};
}

void print_words(const job& work, const outcome& found, const processes& all) {
  const plasma_case& run = work.plasma();
  fmt::print("Device:    {}: {}{}\n", to_string(found.device.backend()), found.device.name(),
             all.count() > 1 ? fmt::format(", for the first of {} ranks", all.count()) : "");
  if (all.count() > 1) {
    fmt::print("Ranks:     {}, which send up to {:.3g} MB each a step\n",
               fmt::join(run.shown(found.grid.ranks), " x "),
               1e-6 * found.bytes_sent_per_step.value_or(0));
  }
  if (all.trade_through_host(found.device))
    fmt::print("MPI:       not aware of this device, so messages pass through the host\n");
  fmt::print("Case:      k = {:g} on a grid of {}, {} steps of {:g}\n", run.k,
             fmt::join(run.grid(), " x "), run.steps, run.dt);
  if (found.fit) {
    fmt::print("Fit:       rate {:.6f}, frequency {:.6f}, from time {:.3g} to {:.3g}{}\n",
               found.fit->rate, found.fit->frequency, found.fit->window.from, found.fit->window.to,
               found.fit->of_envelope ? ", of the envelope" : "");
  } else {
    fmt::print("Fit:       none, as there are too few steps\n");
  }
  if (run.has_theory())
    fmt::print("Theory:    rate {:.6f}, frequency {:.6f}\n", run.theory.imag(), run.theory.real());
  fmt::print("Drift:     mass {:.1e}, total energy {:.1e}, L2 norm {:.1e}\n",
             drift(found.samples, &sample::mass), drift(found.samples, &sample::total_energy),
             drift(found.samples, &sample::l2_norm));
  if (found.seconds_per_step) {
    fmt::print("Cost:      {:.3g} ms a step, in {:.3g} GB\n", 1e3 * *found.seconds_per_step,
               1e-9 * static_cast<double>(found.device_bytes));
  }
  fmt::print(
      "Output:    {}\n",
      work.output().value_or("none; --output DIR keeps the series, snapshots and plots").string());
}

void print_json(const json& facts) {
  fmt::print("{}\n", facts.dump(2, ' ', false, json::error_handler_t::replace));
}

}  // namespace

void print_case(const plasma_case& run, bool as_json) {
  as_json ? print_json(from_yaml(YAML::Load(run.text))) : fmt::print("{}", run.text);
}

void print_report(const job& work, const outcome& found, const processes& all, bool as_json) {
  warn_of_doubts(work.plasma(), found);
  as_json ? print_json(as_facts(work, found, all)) : print_words(work, found, all);
}

}  // namespace vlasov
