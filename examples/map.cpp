// map: smooths each column of an array, in place.
#include "check.hpp"

#include <bkma/bkma.hpp>

struct smooth {
  static constexpr bkma::index reach = 1;  // optional: lets a line of any length stream
  BKMA_FN double operator()(auto old, bkma::index i) const {
    return (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
  }
};

int main() {
  const bkma::queue queue;  // a GPU if this file is compiled for one, else the CPU
  bkma::array<double> f(queue, {4, 2}, std::vector<double>{4, 0, 0, 0, 0, 8, 0, 0});
  bkma::map(queue, bkma::lines(f, 0), smooth{}, bkma::periodic);  // along axis 0, in place

  return check(queue, f.to_vector(), {2, 0, 1, 2, 0, 4, 1, 2});
}
