// Brings coefficients to the device, in the type that an operator computes in.
#include "recipe.hpp"
#include "reshape.hpp"

namespace bkma::detail {
namespace {

/// Carries values in a kernel's arguments. A graph can capture that, but not a copy from the host.
struct carry_words {
  static constexpr index capacity = 448;

  BKMA_FN void operator()(auto& team, index /*item*/) const {
    team.loop(count, [&](index k) { to[k] = words[k]; });
  }

  std::uint32_t* to;
  index count;
  std::uint32_t words[capacity];
};

/// Past this, a copy that waits is quicker than the launches.
constexpr index most_carried_bytes = 64 * tuning::kib;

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

void recipe::upload(void* to, const void* from, index bytes) const {
  if (!on().limits().gpu || bytes > most_carried_bytes) {
    device_of(on()).copy(to, from, bytes, transfer::to_device);
    return device_of(on()).synchronize();
  }
  const index words = bytes / 4;
  for (index done = 0; done < words; done += carry_words::capacity) {
    carry_words batch{static_cast<std::uint32_t*>(to) + done,
                      lesser(words - done, index{carry_words::capacity}),
                      {}};
    std::memcpy(batch.words, static_cast<const std::byte*>(from) + 4 * done,
                static_cast<std::size_t>(4 * batch.count));
    for_each(on(), items(1), batch);
  }
}

template <class V>
void recipe::convert(const coefficients::any_view& from, const view<V>& to) {
  if (to.size() == 0) return;
  std::visit(
      [&]<class From>(const view<const From>& source) {
        using op = convert_run<From, V>;
        const index length = to.rank() == 0 ? 1 : to.shape()[to.rank() - 1];
        prepare(divide_up(to.size(), op::run_length),
                op{rows_of(source), rows_of(to), length, to.size()});
      },
      from);
}

template <class V>
view<const V> recipe::read(const std::string& name, const coefficients& given) {
  if (const std::vector<double>* host = given.on_host())
    return {upload_table(std::vector<V>(host->begin(), host->end())), given.shape()};
  return std::visit(
      [&]<class From>(const view<const From>& source) -> view<const V> {
        declare(name, source);
        if constexpr (std::is_same_v<From, V>) {
          return source;
        } else {
          const view<V> copy = table<V>(unrepeated(source).shape());
          convert(unrepeated(source), copy);
          return broadcast(name, copy, source.shape());
        }
      },
      given.values());
}

template void recipe::convert(const coefficients::any_view&, const view<float>&);
template void recipe::convert(const coefficients::any_view&, const view<double>&);
template view<const float> recipe::read(const std::string&, const coefficients&);
template view<const double> recipe::read(const std::string&, const coefficients&);

}  // namespace bkma::detail
