// A table of sines with OpenMP, which says where it ran.
#include <omp.h>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  const long n = 50'000'000;
  std::vector<double> values(n);
  double* table = values.data();
  const double step = 1.0 / static_cast<double>(n);

  int on_host = 0;
#pragma omp target teams distribute parallel for simd map(from : table[0 : n], on_host)
  for (long i = 0; i < n; ++i) {
    table[i] = std::sin(step * static_cast<double>(i));
    if (i == 0) on_host = omp_is_initial_device();
  }

  std::printf("sin(0.5) = %.15f, from the %s\n", table[n / 2], on_host ? "CPU" : "GPU");
  return std::abs(table[n - 1] - std::sin(1 - step)) < 1e-14 ? 0 : 1;
}
