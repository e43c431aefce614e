// bkma-matrix-elements [DEVICE [REFERENCES]]: matrix elements a second, through bkma::for_each.
// For a process that is not shipped, compile with `-include NAME.hpp -DBKMA_PROCESS=NAME`.
#include "../tests/mem/point_batch.hpp"
#include "measure/timing.hpp"

#ifndef BKMA_PROCESS
#include <processes/gg_ttg.hpp>
#include <processes/gg_ttgg.hpp>
#include <processes/gg_tth.hpp>
#include <processes/gg_ttz.hpp>
#endif

#include <ctime>
#include <iomanip>
#include <iostream>

namespace {

struct setting {
  bkma::queue queue;
  std::string references;
};

/// One core is timed by its CPU time, which other programs do not add to.
double seconds_for(const bkma::queue& on, const std::function<void()>& run) {
  if (on.limits().units > 1) return bkma::bench::median_seconds(on, run);
  double best = std::numeric_limits<double>::infinity();
  for (int sample = 0; sample < 5; ++sample) {
    const std::clock_t start = std::clock();
    run();
    best = std::min(best, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return best;
}

/// Whether the results agree with MadGraph's. The target is for an H100 or H200.
template <class Process>
bool measure(const setting& with, double gpu_target = 0) {
  const Process process(bkma::mem::param_card::read(with.references + "/varied_card.dat"));
  const reference_points points(with.references + "/varied/" + Process::name() + ".txt",
                                Process::particles);
  const auto& limits = with.queue.limits();
  const bkma::index items_a_unit = Process::particles > 6 ? 4 : limits.gpu ? 128 : 32;
  point_batch<Process> batch(with.queue, points, limits.units * items_a_unit);
  const double seconds = seconds_for(with.queue, [&] { batch.evaluate(process); });
  const double rate = static_cast<double>(batch.size()) / seconds;
  const double error = points.worst_error(batch.results());
  std::cout << std::setprecision(3) << Process::name() << ": " << rate << " a second, off by "
            << error;
  if (limits.gpu && gpu_target > 0)
    std::cout << ", " << rate / gpu_target << " times the target of " << gpu_target;
  std::cout << '\n';
  return error < reference_points::tolerance;
}

}  // namespace

int main(int count, char** arguments) try {
  using namespace bkma::mem;
  const setting with{bkma::queue(count > 1 ? arguments[1] : "auto"),
                     count > 2 ? arguments[2] : "tests/mem/references"};
  std::cout << with.queue.name() << '\n';
#ifdef BKMA_PROCESS
  const bool agree[] = {measure<BKMA_PROCESS>(with)};
#else
  const bool agree[] = {measure<gg_tth>(with), measure<gg_ttz>(with), measure<gg_ttg>(with, 7e7),
                        measure<gg_ttgg>(with, 3e6)};
#endif
  if (std::ranges::all_of(agree, std::identity())) return 0;
  std::cerr << "Some results differ from MadGraph's.\n";
  return 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
