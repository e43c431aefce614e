// bkma-vlasov-step DEVICE POINTS [spline|lagrange]: times a 2D2V step on POINTS^4, and its parts,
// beside a copy of each process's share. It prints one line of JSON, and may start under mpirun.
#include "measure/timing.hpp"
#include "resolve.hpp"
#include "simulation.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace vlasov {
namespace {

constexpr int steps_a_sample = 4;

/// Every process must take the same number of samples.
double median_seconds(const bkma::queue& on, const processes& all,
                      const std::function<void()>& work) {
  std::vector<double> samples;
  for (int k = 0; k < 6; ++k) {
    all.meet();
    samples.push_back(bkma::bench::seconds_for(on, [&] { work(), on.wait(), all.meet(); }, 1));
  }
  std::sort(samples.begin() + 1, samples.end());
  return samples[3];
}

double seconds_for_one(const bkma::queue& on, const processes& all,
                       const std::function<void()>& work) {
  return median_seconds(on, all,
                        [&] {
                          for (int k = 0; k < steps_a_sample; ++k) work();
                        }) /
         steps_a_sample;
}

plasma_case landau(const char* dims, const std::string& points, const std::string& method) {
  settings given;
  given.set("dims", dims);
  given.set("grid", points);
  given.set("interpolation", method);
  return resolve(given);
}

/// A faint wave along x does not feel the one along y.
void check_against_1d1v(const simulation& timed, const plasma_case& flat, const processes& all) {
  simulation reference(all.open_queue("cpu"), flat, all);
  reference.start();
  reference.advance(timed.step());
  if (!(std::abs(timed.samples().back().mode_imag / reference.samples().back().mode_imag - 1) <
        1e-5))
    throw std::runtime_error("the field differs from that of the same case in 1D1V");
}

void measure(const processes& all, const std::string& device, const std::string& points,
             const std::string& method) {
  const bkma::queue on = all.open_queue(device);
  const plasma_case run = landau("2", points, method);
  simulation state(on, run, all);
  state.start();
  std::ostringstream seconds;
  seconds << R"("step": )"
          << median_seconds(on, all, [&] { state.advance(steps_a_sample); }) / steps_a_sample;
  const index sent = state.bytes_sent() / state.step();
  double negated_sent[] = {-static_cast<double>(sent)};
  all.find_least(negated_sent);
  check_against_1d1v(state, landau("1", points, method), all);
  for (const auto& [name, part] : state.parts())
    seconds << ", \"" << name << "\": " << seconds_for_one(on, all, part);

  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  const index share = run.points() / all.count() * index{sizeof(double)};
  bkma::array<std::byte> from(on, {share},
                              std::vector(static_cast<std::size_t>(share), std::byte{1}));
  bkma::array<std::byte> to(on, {share});
  seconds << R"(, "copy": )" << seconds_for_one(on, all, [&] {
    bkma::bench::plain_copy(on, to.data(), from.data(), share);
  });
  if (!all.leads()) return;
  std::cout << R"({"device_name": ")" << on.name() << R"(", "ranks": )" << all.count()
            << R"(, "points": )" << run.x.points << R"(, "interpolation": ")" << method
            << R"(", "share_bytes": )" << share << R"(, "device_bytes": )" << state.device_bytes()
            << R"(, "bytes_sent_per_step": )" << static_cast<index>(-negated_sent[0])
            << R"(, "process_grid": ")" << to_string(choose_process_grid(run, all.count()).ranks)
            << R"(", "peak_host_bytes": )" << used.ru_maxrss * 1024 << R"(, "seconds": {)"
            << seconds.str() << "}}\n";
}

}  // namespace
}  // namespace vlasov

int main(int argc, char** argv) {
  const std::unique_ptr<vlasov::processes> all = vlasov::join_processes();
  try {
    if (argc < 3)
      throw std::runtime_error("usage: bkma-vlasov-step DEVICE POINTS [spline|lagrange]");
    vlasov::measure(*all, argv[1], argv[2], argc > 3 ? argv[3] : "spline");
    return 0;
  } catch (const std::exception& failure) {
    all->report_failure(failure.what());
    return 1;
  }
}
