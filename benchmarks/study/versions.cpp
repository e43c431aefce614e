// Checks each version of the three tasks that this build can compile, and times it.
//
//     bkma-versions DEVICE [SIDE]
//
// Prints "model,task,axis,share of copy" for each axis of a cube.
#include "../../examples/tridiagonal.hpp"
#include "measure/rig.hpp"
#include "versions/tasks.hpp"

#include <iostream>

namespace {

using bkma::bench::work;

struct task_arrays {
  work task;
  bkma::dims shape;
  double* f;
  const double* shifts;
  const double* pivots;
};

void with_bkma(const bkma::queue& on, const task_arrays& given) {
  const bkma::view f(given.f, given.shape);
  if (given.task == work::no_reach) return smooth(on, f);
  if (given.task == work::tridiagonal) return solve(on, f, given.pivots);
  advect(on, f, {given.shifts, {given.shape[0], given.shape[2]}});
}

/// `where` is a stream, a queue or nothing.
template <class... Where>
[[maybe_unused]] auto by_hand(const task_arrays& given, Where&... where) {
  const auto n = [&](int axis) { return static_cast<int>(given.shape[axis]); };
  if (given.task == work::no_reach) return smooth(where..., given.f, n(0), n(1), n(2));
  if (given.task == work::tridiagonal)
    return solve(where..., given.f, n(0), n(1), n(2), given.pivots);
  return advect(where..., given.f, n(0), n(1), n(2), given.shifts);
}

struct model {
  const char* name;
  void (*run)(const bkma::queue&, const task_arrays&);
};

std::vector<model> models_for([[maybe_unused]] const bkma::queue& device) {
  std::vector<model> models{{"bkma", with_bkma}};
  if (!device.limits().gpu) return models;
#if defined(BKMA_DETAIL_CUDA)
  models.push_back({"cuda", [](const bkma::queue& on, const task_arrays& given) {
                      cudaStream_t stream = bkma::cuda_stream(on);
                      if (by_hand(given, stream) != cudaSuccess)
                        throw std::runtime_error("a CUDA version could not be launched");
                    }});
#elif defined(BKMA_DETAIL_SYCL)
  models.push_back({"sycl", [](const bkma::queue& on, const task_arrays& given) {
                      sycl::queue queue = bkma::sycl_queue_of(on);
                      by_hand(given, queue);
                    }});
#elif defined(BKMA_DETAIL_OMP_TARGET)
  models.push_back(
      {"openmp", [](const bkma::queue&, const task_arrays& given) { by_hand(given); }});
#endif
  return models;
}

}  // namespace

int main(int argc, char** argv) try {
  const bkma::queue on = bkma::library_queue(argc > 1 ? argv[1] : "auto");
  const bkma::index n = argc > 2 ? std::stoi(argv[2]) : 512;
  const bkma::array<double> pivots(on, {n},
                                   inverse_pivots(lower, bkma::bench::main_diagonal, upper, n));
  const bkma::dims along[] = {{1, n, n * n}, {n, n, n}, {n * n, n, 1}};
  const std::pair<const char*, work> tasks[] = {
      {"smooth", work::no_reach}, {"advect", work::advect}, {"solve", work::tridiagonal}};
  bkma::bench::bench_rig rig(on);
  for (const model& each : models_for(on)) {
    for (const auto& task : tasks) {
      for (int axis = 0; axis < 3; ++axis) {
        const auto result = rig.measure_own({task.second, along[axis]}, [&](const auto& arrays) {
          each.run(on, {task.second, along[axis], arrays.values, arrays.shifts, pivots.data()});
        });
        std::cout << each.name << ',' << task.first << ',' << axis << ',' << result.share_of_copy()
                  << '\n';
      }
    }
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "bkma-versions: " << failure.what() << '\n';
  return 1;
}
