// map: smooths each column of an array, in place.
#include <bkma/bkma.hpp>

#include <iostream>
#include <vector>

struct smooth {
  static constexpr bkma::index reach = 1;  // it reads 1 point on each side
  BKMA_FN double operator()(auto old, bkma::index i) const {
    return (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
  }
};

int main() {
  const bkma::queue queue;  // a GPU if this file is compiled for one, else the CPU
  bkma::array<double> f(queue, {4, 2}, std::vector<double>{4, 0, 0, 0, 0, 8, 0, 0});

  bkma::map(queue, bkma::lines(f, 0), smooth{}, bkma::periodic);  // along axis 0, in place

  const std::vector<double> result = f.to_vector();
  for (const double value : result) std::cout << value << ' ';
  std::cout << "on " << queue.name() << '\n';
  return result == std::vector<double>{2, 0, 1, 2, 0, 4, 1, 2} ? 0 : 1;
}
