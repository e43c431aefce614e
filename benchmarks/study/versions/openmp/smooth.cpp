#include "../tasks.hpp"

// Each thread walks a line, and carries the old values that it still needs.
void smooth(double* f, int n0, int n1, int n2) {
#pragma omp target teams distribute parallel for simd is_device_ptr(f)
  for (int number = 0; number < n0 * n2; ++number) {
    double* line = f + static_cast<size_t>(number / n2) * n1 * n2 + number % n2;
    const double first = line[0];
    double left = line[(n1 - 1) * n2];
    for (int i = 0; i < n1; ++i) {
      const double centre = line[i * n2];
      const double right = i + 1 < n1 ? line[(i + 1) * n2] : first;
      line[i * n2] = (left + 2 * centre + right) / 4;
      left = centre;
    }
  }
}
