#pragma once

#include <array>
#include <cstdint>

namespace bkma::mem {

/// In `ttz_ll` one of the Z's leptons passes for the tau. In `tt_fake` the tops give a lepton and
/// the tau, and the other lepton and the light jets are strays.
enum hypothesis : std::uint8_t { tth, ttz_tautau, ttz_ll, tt_fake };

inline constexpr std::array hypotheses{tth, ttz_tautau, ttz_ll, tt_fake};
inline constexpr std::array hypothesis_names{"tth", "ttz_tautau", "ttz_ll", "tt_fake"};

template <class T>
using per_hypothesis = std::array<T, hypotheses.size()>;

}  // namespace bkma::mem
