// Only a question asked inside the region tells where it ran. The sine needs the card's libm.
#include <omp.h>

#include <cmath>
#include <cstdio>

int main() {
  double table[64] = {};
  int on_host = 0;
#pragma omp target teams distribute parallel for map(tofrom : table, on_host)
  for (int i = 0; i < 64; ++i) {
    table[i] = std::sin(0.1 * i);
    if (i == 0) on_host = omp_is_initial_device();
  }
  if (!(std::fabs(table[63] - std::sin(6.3)) < 1e-9)) {
    std::puts("error: the kernel's result is wrong");
    return 1;
  }
  std::puts(on_host ? "ran on cpu" : "ran on gpu");
}
