#include "../tasks.hpp"

constexpr int threads = 256;
constexpr int tile_width = 8;

// A group stages a few adjacent lines, so that its accesses to a strided axis coalesce.
void advect(sycl::queue& queue, double* f, int n0, int n1, int n2, const double* shifts) {
  const int width = std::min(n2, tile_width);
  const int lanes = threads / width;
  const int tiles = (n2 + width - 1) / width;
  queue.submit([&](sycl::handler& handler) {
    const sycl::local_accessor<double, 2> old(sycl::range<2>(n1, width), handler);
    const sycl::nd_range<2> range(sycl::range<2>(lanes, n0 * tiles * width),
                                  sycl::range<2>(lanes, width));
    handler.parallel_for(range, [=](sycl::nd_item<2> item) {
      const int lane = item.get_local_id(0);
      const int mine = item.get_local_id(1);
      const size_t slab = item.get_group(1) / tiles;
      const int column = item.get_group(1) % tiles * width + mine;
      double* line = f + slab * n1 * n2 + column;
      if (column < n2) {
        for (int i = lane; i < n1; i += lanes) old[i][mine] = line[i * n2];
      }
      sycl::group_barrier(item.get_group());
      if (column >= n2) return;
      double weights[6];
      const int offset = lagrange_weights(shifts[slab * n2 + column], weights) % n1 + n1;
      for (int i = lane; i < n1; i += lanes) {
        double sum = 0;
        int at = (i + offset) % n1;
        for (const double weight : weights) {
          sum += weight * old[at][mine];
          if (++at == n1) at = 0;
        }
        line[i * n2] = sum;
      }
    });
  });
}
