#include "../tasks.hpp"

void solve(sycl::queue& queue, double* f, int n0, int n1, int n2, const double* pivots) {
  queue.parallel_for(sycl::range<1>(n0 * n2), [=](sycl::id<1> id) {
    double* line = f + id[0] / n2 * n1 * n2 + id[0] % n2;
    double y = 0;
    for (int i = 0; i < n1; ++i) line[i * n2] = y = (line[i * n2] - lower * y) * pivots[i];
    y = 0;
    for (int i = n1 - 1; i >= 0; --i) line[i * n2] = y = line[i * n2] - upper * pivots[i] * y;
  });
}
