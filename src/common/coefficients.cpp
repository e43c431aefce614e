#include "coefficients.hpp"
#include "complex_lines.hpp"

namespace bkma::detail {
namespace {

template <class From, class To>
struct convert_run {
  static constexpr index run_length = 128;

  BKMA_FN void operator()(auto& team, index item) const {
    const index first = item * run_length;
    team.loop(lesser(count - first, index{run_length}), [&](index k) {
      index line = first + k;
      const index i = length.take_digit(line);
      to[line][i] = static_cast<To>(from[line][i]);
    });
  }

  void for_each_address(auto& visit) const { visit(from, to); }

  line_table<const From> from;
  line_table<To> to;
  divisor length;
  index count;
};

template <class V>
line_table<V> rows_of(const view<V>& array) {
  return array.rank() == 0 ? line_table(expanded(array, 0), 0)
                           : line_table(array, array.rank() - 1);
}

}  // namespace

template <class V>
void add_conversion(recipe& passes, moment when, const coefficients::any_view& from,
                    const view<V>& to) {
  if (to.size() == 0) return;
  std::visit(
      [&]<class From>(const view<const From>& source) {
        const index length = to.rank() == 0 ? 1 : to.shape()[to.rank() - 1];
        const convert_run<From, V> op{rows_of(source), rows_of(to), length, to.size()};
        const index runs = divide_up(to.size(), op.run_length);
        if (when == moment::before_trips) return passes.prepare(runs, op);
        passes.follow(runs, op);
      },
      from);
}

namespace {

/// `from` is real if `to` is.
template <class From, class To>
void convert_before_trips(recipe& passes, const view<const From>& from, const view<To>& to) {
  if constexpr (is_complex<From>) {
    for (const int k : {0, 1}) convert_before_trips(passes, part_of(from, k), part_of(to, k));
  } else if constexpr (is_complex<To>) {
    convert_before_trips(passes, from, part_of(to, 0));
    convert_before_trips(passes, broadcast("0", read<real_of<To>>(passes, "0", 0.0), to.shape()),
                         part_of(to, 1));
  } else {
    add_conversion(passes, moment::before_trips, from, to);
  }
}

}  // namespace

template <class V>
view<const V> read(recipe& passes, const std::string& name, const coefficients& given) {
  if (const auto host = host_values<V>(given))
    return {passes.table_of(*host).data(), given.shape()};
  const auto from_device = [&]<class From>(const view<const From>& source) -> view<const V> {
    passes.declare(name, source);
    if constexpr (std::is_same_v<From, V>) {
      return source;
    } else {
      const view<V> copy = passes.table<V>(unrepeated(source).shape());
      convert_before_trips(passes, unrepeated(source), copy);
      return broadcast(name, copy, source.shape());
    }
  };
  if constexpr (is_complex<V>) {
    if (given.is_complex()) return std::visit(from_device, given.detail_complex().values);
  }
  return std::visit(from_device, given.values());
}

template void add_conversion(recipe&, moment, const coefficients::any_view&, const view<float>&);
template void add_conversion(recipe&, moment, const coefficients::any_view&, const view<double>&);
template view<const float> read(recipe&, const std::string&, const coefficients&);
template view<const double> read(recipe&, const std::string&, const coefficients&);
template view<const complex<float>> read(recipe&, const std::string&, const coefficients&);
template view<const complex<double>> read(recipe&, const std::string&, const coefficients&);

const void* library_table_of(recipe& passes, const std::vector<std::uint32_t>& words) {
  return passes.table_of(words).data();
}

}  // namespace bkma::detail
