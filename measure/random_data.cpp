#include "random_data.hpp"

#include <bkma/pattern/for_each.hpp>

namespace bkma::bench {
namespace {

constexpr index run_length = 256;

template <class T>
struct fill_run {
  T* values;
  index count;
  random_field field;

  BKMA_FN void operator()(auto& team, index run) const {
    const index first = run * run_length;
    team.loop(count - first < run_length ? count - first : run_length, [&](index k) {
      values[first + k] = static_cast<T>(static_cast<accumulator_t<T>>(field(first + k)));
    });
  }
};

}  // namespace

template <class T>
void fill(const queue& on, T* values, index count, const random_field& field) {
  for_each(on, items(detail::divide_up(count, run_length)), fill_run<T>{values, count, field});
}

template void fill(const queue&, bfloat16*, index, const random_field&);
template void fill(const queue&, float*, index, const random_field&);
template void fill(const queue&, double*, index, const random_field&);

}  // namespace bkma::bench
