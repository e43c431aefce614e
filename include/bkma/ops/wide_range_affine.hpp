// How affine maps compose, for any factors. Their product over a piece can overflow or underflow
// although the state never does, as when 1.5 multiplies zeros, so it gets an exponent of its own
// when it must.
#pragma once

#include <bkma/core/arithmetic.hpp>
#include <bkma/float16.hpp>
#include <bkma/ops/affine.hpp>

namespace bkma::detail {

template <class T>
struct wide_range_affine_algebra {
  struct shortcut;

  /// The map from y to scale 2^exponent y + shift.
  struct piece {
    using detail_shortcut = std::conditional_t<sizeof(T) <= sizeof(double), shortcut, void>;

    /// The whole map, if the exponent is 0.
    BKMA_FN affine<T> plain() const { return {scale, shift}; }

    T scale;
    T shift;
    int exponent = 0;
  };

  static constexpr T least_normal = std::numeric_limits<T>::min();
  static constexpr int least_normal_exponent = std::numeric_limits<T>::min_exponent - 1;
  static constexpr T largest = std::numeric_limits<T>::max();
  /// A piece with a lower exponent leaves nothing of any finite state.
  static constexpr int vanishing_exponent = 4 * least_normal_exponent;
  /// Far past what any state survives, and far from overflowing an int.
  static constexpr int largest_exponent = 1 << 28;

  BKMA_FN T start() const { return T(0); }

  BKMA_FN T advance(const T& y, const piece& run) const {
    if (run.exponent == 0) return run.plain()(y);
    if (run.exponent < vanishing_exponent && std::fabs(y) <= largest) return run.shift;
    // Most often, what is left of the state is lost in rounding the sum.
    if (run.exponent <= least_normal_exponent &&
        std::fabs(run.scale * y) * (least_normal * 0x1p60F) < std::fabs(run.shift)) {
      return run.shift;
    }
    return scaled(y, run.scale, run.exponent) + run.shift;
  }

  BKMA_FN piece combine(const piece& first, const piece& second) const {
    piece both{second.scale * first.scale, advance(first.shift, second), first.exponent};
    const T size = std::fabs(both.scale);
    if (size == 0 && has_zero(first, second)) {
      both.exponent = 0;
    } else if (size < least_normal || size > largest || second.exponent != 0) {
      both.exponent += second.exponent;
      // Factors under 1 come here again and again, and need only a multiplication.
      const T lifted = first.scale * (1 / least_normal) * second.scale;
      if (std::fabs(lifted) >= least_normal && std::fabs(lifted) <= 1) {
        both.scale = lifted;
        both.exponent += least_normal_exponent;
      } else if (size < least_normal || size > largest) {
        both.scale = product_of_fractions(first.scale, second.scale);
        both.exponent += sum_of_exponents(first.scale, second.scale);
      }
      both.exponent = clamped(both.exponent, -largest_exponent, +largest_exponent);
    }
    return both;
  }

  /// A factor of zero, as at a reset, makes a product that is exact.
  BKMA_FN static bool has_zero(const piece& first, const piece& second) {
    return (int{first.scale == 0} | int{second.scale == 0}) != 0;
  }

  // These are rare, and out of line so that the many copies of their callers stay small. Each
  // returns one number, because GCC 12's offload crashes on a pair.

  __attribute__((const)) BKMA_DETAIL_COLD static T product_of_fractions(T a, T b) {
    int unused = 0;
    const T fraction = std::frexp(a, &unused);
    return fraction * std::frexp(b, &unused);
  }

  __attribute__((const)) BKMA_DETAIL_COLD static int sum_of_exponents(T a, T b) {
    int of_a = 0;
    int of_b = 0;
    const T product = std::frexp(a, &of_a) * std::frexp(b, &of_b);
    // The exponent of an infinity or a NaN is unspecified.
    return std::fabs(product) < 1 ? of_a + of_b : 0;
  }

  __attribute__((const)) BKMA_DETAIL_COLD static T scaled(T y, T scale, int exponent) {
    return std::ldexp(product_of_fractions(scale, y), sum_of_exponents(scale, y) + exponent);
  }

  /// The same steps without branches, for common values. See sweep_steps.hpp.
  struct shortcut {
    using bits = std::conditional_t<sizeof(T) == sizeof(float), std::uint32_t, std::uint64_t>;
    static constexpr int digits = std::numeric_limits<T>::digits;
    /// So many factors of 0.1 still have a product in range.
    static constexpr int block_points = sizeof(T) == sizeof(float) ? 32 : 256;
    /// Scales are kept above 2^-lift, so that the product of two is normal.
    static constexpr int lift = -least_normal_exponent / 2;

    /// Zero below the normal range.
    BKMA_FN static T power_of_two(int exponent) {
      const auto biased = static_cast<bits>(greater(exponent - least_normal_exponent + 1, 0));
      return same_bits<T>(static_cast<bits>(biased << (digits - 1)));
    }

    /// Up to `block_points` points, whose factors are simply multiplied.
    struct block {
      BKMA_FN void extend(const piece& point) {
        map = compose(map, point.plain());
        underflows |= std::fabs(map.scale) < least_normal;
        resets |= point.scale == 0;
      }

      /// A factor of zero makes the product exact, whatever came before it.
      BKMA_FN bool is_right() const {
        return (resets || !underflows) && std::fabs(map.scale) <= largest;
      }

      BKMA_FN piece summary() const { return {map.scale, map.shift}; }

      affine<T> map = {1, 0};
      bool underflows = false;
      bool resets = false;
    };

    /// Two powers of two take a term that is not huge below anything that T can hold.
    BKMA_FN static bool advance(const T& y, const piece& run, T& result) {
      const T term = run.scale * y;
      const int first = greater(run.exponent, +least_normal_exponent);
      result = term * power_of_two(first) * power_of_two(run.exponent - first) + run.shift;
      return (int{run.exponent <= 0} &
              int{std::fabs(term) <= power_of_two(-least_normal_exponent - digits)}) != 0;
    }

    BKMA_FN static bool combine(const piece& first, const piece& second, piece& both) {
      const T scale = second.scale * first.scale;
      const bool is_small = std::fabs(scale) < power_of_two(-lift);
      both.scale = scale * (is_small ? power_of_two(lift) : 1);
      both.exponent = clamped(first.exponent + second.exponent - (is_small ? lift : 0),
                              -largest_exponent, +largest_exponent);
      const int is_exact = int{std::fabs(scale) >= least_normal} | int{has_zero(first, second)};
      return (is_exact & int{std::fabs(scale) <= largest} &
              int{advance(first.shift, second, both.shift)}) != 0;
    }
  };
};

}  // namespace bkma::detail
