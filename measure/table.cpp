#include "table.hpp"

#include <bkma/core/arithmetic.hpp>

namespace bkma::bench {
namespace {

dims scaled_for(bool gpu, dims shape) {
  const int axis = shape[0] >= 8 ? 0 : 2;
  if (!gpu) shape[axis] = detail::divide_up(shape[axis], 8);
  return shape;
}

}  // namespace

std::string to_string(work which) {
  constexpr const char* names[] = {"advect", "advect-far",  "advect-per-point", "no-reach",
                                   "cumsum", "tridiagonal", "normalise",        "copy-kernel"};
  return names[static_cast<int>(which)];
}

std::string row::name() const {
  constexpr const char* prefixes[] = {"", "second-array/", "group-per-line/", "hierarchical/",
                                      "scoped/"};
  return detail::concat(work == work::copy ? "" : prefixes[static_cast<int>(method)],
                        to_string(work), single_precision ? "-fp32 " : " ", shape[0], "x", shape[1],
                        "x", shape[2]);
}

std::vector<row> table(const queue& on) {
  const bool gpu = is_card(on);
  const dims shapes[] = {{16384, 16384, 1}, {128, 2048, 1024}, {128, 16384, 128}, {131072, 16, 128},
                         {262144, 1024, 1}, {2048, 1024, 128}, {1, 1024, 262144}, {256, 1024, 1024},
                         {256, 1048576, 1}, {16777216, 16, 1}, {268435, 1001, 1}, {89478, 1000, 3},
                         {645, 645, 645},   {4, 1048576, 64}};
  std::vector<row> rows;
  if (on.limits().gpu)
    rows.push_back({work::copy, scaled_for(gpu, shapes[0]), method::second_array});
  for (const work which :
       {work::advect, work::advect_far, work::advect_per_point, work::no_reach}) {
    for (const dims& full : shapes) {
      const dims shape = scaled_for(gpu, full);
      rows.push_back({which, shape});
      rows.push_back({which, shape, method::second_array});
      if (which != work::advect) continue;
      if (on.backend() != backend::omp) rows.push_back({which, shape, method::group_per_line});
      if (on.backend() != backend::sycl) continue;
      rows.push_back({which, shape, method::hierarchical});
      rows.push_back({which, shape, method::scoped});
    }
  }
  for (const dims& full : {dims{524288, 1024, 1}, dims{512, 1024, 1024}}) {
    rows.push_back({work::advect, scaled_for(gpu, full), method::library, true});
  }
  // 512^3 along each of its axes; on a CPU, a quarter of its lines.
  const index across = gpu ? 512 : 128;
  for (const work which : {work::cumsum, work::tridiagonal, work::normalise}) {
    for (const dims& shape :
         {dims{1, 512, across * 512}, dims{across, 512, 512}, dims{across * 512, 512, 1}}) {
      rows.push_back({which, shape});
    }
  }
  return rows;
}

}  // namespace bkma::bench
