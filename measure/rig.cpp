#include "rig.hpp"

#include "expected.hpp"
#include "timing.hpp"

#include <cmath>

namespace bkma::bench {
namespace {

/// Looks at random points, and at both ends of their lines, where the boundary is.
template <class T>
void check_result(const queue& on, const row& which, const T* values, index size) {
  const double tolerance = which.single_precision ? 1e-5 : 1e-9;
  const random_field positions{3, 0, static_cast<double>(size)};
  const index n1 = which.shape[1];
  const index n2 = which.shape[2];
  for (index k = 0; k < 48; ++k) {
    const index inside = k == 0 ? size - 1 : static_cast<index>(positions(k));
    const index first = inside - inside / n2 % n1 * n2;
    for (const index position : {inside, first, first + (n1 - 1) * n2}) {
      T found{};
      detail::device_of(on).copy(&found, values + position, sizeof(T), detail::transfer::to_host);
      on.wait();
      const double expected = expected_value(which, position);
      if (!(std::abs(found - expected) <= tolerance * std::abs(expected))) {
        throw std::runtime_error(detail::concat(which.name(), " gave ", found, " at element ",
                                                position, ", not ", expected));
      }
    }
  }
}

}  // namespace

template <class T>
T* bench_rig::room_for(std::optional<array<std::byte>>& memory, index count) {
  const index bytes = count * index{sizeof(T)};
  if (!memory || memory->size() < bytes) {
    memory.reset();
    memory.emplace(queue_, dims{bytes});
  }
  return reinterpret_cast<T*>(memory->data());
}

template <class T, class Contenders>
measurement bench_rig::fastest(const row& which, const Contenders& contenders_for) {
  const index size = detail::checked_size(which.shape, sizeof(T));
  const bool per_point = which.work == work::advect_per_point;
  const index shift_count = per_point ? size : size / which.shape[1];
  T* shifts = room_for<T>(shifts_, shift_count);
  fill(queue_, shifts, shift_count, shifts_of(which));
  const row_arrays<T> arrays{room_for<T>(values_, size), shifts, room_for<T>(spare_, size)};
  // A copy kernel fills `values` from `spare`.
  const bool copies = which.work == work::copy;
  if (copies) fill(queue_, arrays.spare, size, old_values);
  const auto reset = [&] {
    fill(queue_, arrays.values, size, copies ? shifts_of(which) : old_values);
  };

  const std::vector<contender> contenders = contenders_for(arrays);
  if (contenders.empty()) return {};

  const index bytes = size * index{sizeof(T)};
  const double gigabytes = 1e-9 * static_cast<double>(bytes);
  measurement best{};
  for (const contender& each : contenders) {
    reset();
    const double first_run = seconds_for(queue_, each.run, 1);
    check_result(queue_, which, arrays.values, size);
    const double traffic = (per_point ? 3 : 2) * gigabytes;
    // A long run is no accident, so a setting that is plainly not the best needs no more of them.
    if (first_run > 0.1 && traffic / first_run < best.gb_per_s / 2) continue;
    const double rate = traffic / median_seconds(queue_, each.run, reset);
    if (rate > best.gb_per_s) best = {rate, 0, each.scratch_bytes, each.schedule};
  }
  best.copy_gb_per_s = 2 * gigabytes / median_seconds(queue_, [&] {
                         plain_copy(queue_, arrays.spare, arrays.values, bytes);
                       });
  return best;
}

std::optional<measurement> bench_rig::measure(const row& which, const plan_options& options) {
  const auto library = [&](const auto& arrays) {
    return std::vector{library_contender(queue_, which, arrays, options)};
  };
  if (which.single_precision) return fastest<float>(which, library);
  if (which.method == method::library) return fastest<double>(which, library);
  const measurement best = fastest<double>(
      which, [&](const auto& arrays) { return baseline_contenders(queue_, which, arrays); });
  return best.gb_per_s > 0 ? std::optional(best) : std::nullopt;
}

measurement bench_rig::measure_own(const row& which,
                                   const std::function<void(const row_arrays<double>&)>& run) {
  return fastest<double>(which, [&](const row_arrays<double>& arrays) {
    return std::vector{contender{[&run, arrays] { run(arrays); }}};
  });
}

}  // namespace bkma::bench
