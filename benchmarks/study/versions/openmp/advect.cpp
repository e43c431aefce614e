#include "../tasks.hpp"

constexpr int longest_line = 1024;

// A team stages one line. OpenMP has no team memory of a size chosen at run time.
void advect(double* f, int n0, int n1, int n2, const double* shifts) {
  if (n1 > longest_line) throw std::length_error("the line is too long");
#pragma omp target teams distribute is_device_ptr(f, shifts)
  for (int number = 0; number < n0 * n2; ++number) {
    double* line = f + static_cast<size_t>(number / n2) * n1 * n2 + number % n2;
    double old[longest_line];
    double weights[6];
    const int offset = lagrange_weights(shifts[number], weights) % n1 + n1;
#pragma omp parallel for simd
    for (int i = 0; i < n1; ++i) old[i] = line[i * n2];
#pragma omp parallel for simd
    for (int i = 0; i < n1; ++i) {
      double sum = 0;
      int at = (i + offset) % n1;
      for (const double weight : weights) {
        sum += weight * old[at];
        if (++at == n1) at = 0;
      }
      line[i * n2] = sum;
    }
  }
}
