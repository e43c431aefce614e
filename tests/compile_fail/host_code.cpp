// Host code in operators, which nvcc would drop from their kernels. nvcc finds calls of constexpr
// functions first and then stops, so they are compiled apart. The words are patterns.
#include <bkma/pattern/for_each.hpp>
#include <bkma/pattern/sweep.hpp>

#include <algorithm>
#include <complex>

namespace cases {

double unmarked_helper(double x);
double unmarked_in_lambda(double x);
double bystander(double x);

// It is in no operator, so it only draws nvcc's warning.
__host__ __device__ double elsewhere(double x) { return bystander(x); }

struct with_host_calls {
  BKMA_FN void operator()(auto& team, bkma::span<double> line) const {
#ifdef CONSTEXPR_CALLS
    // error: real
    line[0] = std::complex<double>(line[0], 1).real();
    // error: max
    team.once([&] { line[0] = std::max(line[0], line[1]); });
#else
    // error: unmarked_helper
    team.once([&] { line[0] = unmarked_helper(line[0]); });
#endif
  }
};

struct unmarked {
  BKMA_FN double start() const { return 0; }
  // error: sweep_work.hpp.*calling a __host__ function
  double step(double& sum, double x, bkma::index /*i*/) const { return sum += x; }
};

void call(const bkma::queue& on, const bkma::line_set<double>& lines) {
  bkma::for_each(on, lines, with_host_calls{});
#ifndef CONSTEXPR_CALLS
  bkma::sweep(on, lines, unmarked{}, bkma::forward);
  // error: unmarked_in_lambda
  const auto lambda = BKMA_LAMBDA(double x) { return unmarked_in_lambda(x); };
  lambda(0);
#endif
}

}  // namespace cases
