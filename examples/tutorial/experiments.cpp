// Four things that a GPU does badly, each beside the same work done well.
// Usage: experiments [POINTS], a multiple of 4096.
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace {

/// The median of five, after a warm-up.
template <class Work>
double milliseconds(const Work& work) {
  double samples[6];
  for (double& sample : samples) {
    const double start = omp_get_wtime();
    work();
    sample = 1e3 * (omp_get_wtime() - start);
  }
  std::sort(samples + 1, samples + 6);
  return samples[3];
}

// Where the array is on the GPU already, `map` moves nothing.
void sines(double* x, long n) {
#pragma omp target teams distribute parallel for simd map(from : x[0 : n])
  for (long i = 0; i < n; ++i) x[i] = std::sin(1e-8 * static_cast<double>(i));
}

void sines_on_one_core(double* x, long n) {
  for (long i = 0; i < n; ++i) x[i] = std::sin(1e-8 * static_cast<double>(i));
}

/// Adds 1 to every element of a matrix of 4096 columns, row by row or column by column.
void add_one(double* x, long n, bool down_columns) {
  const long rows = n / 4096;
#pragma omp target teams distribute parallel for simd map(tofrom : x[0 : n])
  for (long i = 0; i < n; ++i) x[down_columns ? i % rows * 4096 + i / rows : i] += 1;
}

/// One element in 32 takes 1000 steps of the logistic map. Those come in runs of this length.
void some_work_hard(double* x, long n, long run) {
#pragma omp target teams distribute parallel for simd map(from : x[0 : n])
  for (long i = 0; i < n; ++i) {
    const int steps = i / run % 32 == 0 ? 1000 : 0;
    // The start depends on i, or the compiler would take the steps itself.
    double y = 0.25 + 1e-17 * static_cast<double>(i);
    for (int step = 0; step < steps; ++step) y = 2.5 * y * (1 - y);
    x[i] = y;
  }
}

bool mean_is(double expected, const double* x, long n) {
#pragma omp target update from(x[0 : n])
  long double sum = 0;
  for (long i = 0; i < n; ++i) sum += x[i];
  return std::abs(sum / n - expected) < 1e-7;
}

void show(const char* what, double time) { std::printf("%-52s%10.4f ms\n", what, time); }

}  // namespace

int main(int argc, char** argv) {
  const long n = argc > 1 ? std::stol(argv[1]) : 1L << 27;
  if (n <= 0 || n % 4096 != 0) {
    std::fputs("POINTS must be a multiple of 4096\n", stderr);
    return 2;
  }
  std::vector<double> values(n);
  double* x = values.data();
  int on_host = 0;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  std::printf("%ld points. The target regions run on the %s.\n", n, on_host ? "CPU" : "GPU");

  show("100 sines, one CPU core", milliseconds([&] { sines_on_one_core(x, 100); }));
  show("all sines, one CPU core", milliseconds([&] { sines_on_one_core(x, n); }));
  show("all sines, copied back each time", milliseconds([&] { sines(x, n); }));
  bool right = true;
#pragma omp target data map(alloc : x[0 : n])
  {
    show("100 sines, left on the device", milliseconds([&] { sines(x, 100); }));
    show("all sines, left on the device", milliseconds([&] { sines(x, n); }));
    const double end = 1e-8 * static_cast<double>(n);
    const double mean_sine = (1 - std::cos(end)) / end;
    right &= mean_is(mean_sine, x, n);

    show("add 1 along the rows", milliseconds([&] { add_one(x, n, false); }));
    show("add 1 down the columns", milliseconds([&] { add_one(x, n, true); }));
    right &= mean_is(mean_sine + 12, x, n);

    for (const long run : {128, 1}) {
      show(run == 1 ? "hard work for every 32nd element" : "as much hard work, in runs of 128",
           milliseconds([&] { some_work_hard(x, n, run); }));
      right &= mean_is((0.6 + 31 * 0.25) / 32, x, n);
    }
  }
  return right ? 0 : 1;
}
