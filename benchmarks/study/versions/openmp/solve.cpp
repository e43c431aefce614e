#include "../tasks.hpp"

void solve(double* f, int n0, int n1, int n2, const double* pivots) {
#pragma omp target teams distribute parallel for simd is_device_ptr(f, pivots)
  for (int number = 0; number < n0 * n2; ++number) {
    double* line = f + static_cast<size_t>(number / n2) * n1 * n2 + number % n2;
    double y = 0;
    for (int i = 0; i < n1; ++i) line[i * n2] = y = (line[i * n2] - lower * y) * pivots[i];
    y = 0;
    for (int i = n1 - 1; i >= 0; --i) line[i * n2] = y = line[i * n2] - upper * pivots[i] * y;
  }
}
