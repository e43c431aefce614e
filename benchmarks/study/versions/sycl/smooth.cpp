#include "../tasks.hpp"

constexpr int threads = 256;
constexpr int tile_width = 8;

// A group stages a few adjacent lines, so that its accesses to a strided axis coalesce.
void smooth(sycl::queue& queue, double* f, int n0, int n1, int n2) {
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
      const int end = column < n2 ? n1 : 0;
      for (int i = lane; i < end; i += lanes) old[i][mine] = line[i * n2];
      sycl::group_barrier(item.get_group());
      for (int i = lane; i < end; i += lanes) {
        const int left = i > 0 ? i - 1 : n1 - 1;
        const int right = i + 1 < n1 ? i + 1 : 0;
        line[i * n2] = (old[left][mine] + 2 * old[i][mine] + old[right][mine]) / 4;
      }
    });
  });
}
