// The processes that the CMake target bkma_processes offers.
#include "points.hpp"

#include <processes/ddx_ttz.hpp>
#include <processes/gg_tt.hpp>
#include <processes/gg_tt_dilepton.hpp>
#include <processes/gg_ttg.hpp>
#include <processes/gg_ttgg.hpp>
#include <processes/gg_tth.hpp>
#include <processes/gg_ttz.hpp>
#include <processes/uux_tt.hpp>
#include <processes/uux_tth.hpp>
#include <processes/uux_ttz.hpp>

#include <cmath>
#include <cstdio>

namespace {

template <class Process>
int is_wrong(const char* name) {
  const released::point given = released::point_of(name);
  const Process process(bkma::mem::param_card::read("param_card.dat"));
  const double square = process(reinterpret_cast<const double(*)[4]>(given.momenta.data()));
  std::printf("%s is %.12g, and MadGraph has %.12g\n", name, square, given.square);
  return std::abs(square / given.square - 1) < 1e-10 ? 0 : 1;
}

}  // namespace

int main() try {
  using namespace bkma::mem;
  return is_wrong<gg_tt>("gg_tt") + is_wrong<uux_tt>("uux_tt") + is_wrong<gg_tth>("gg_tth") +
         is_wrong<uux_tth>("uux_tth") + is_wrong<gg_ttz>("gg_ttz") + is_wrong<uux_ttz>("uux_ttz") +
         is_wrong<ddx_ttz>("ddx_ttz") + is_wrong<gg_ttg>("gg_ttg") + is_wrong<gg_ttgg>("gg_ttgg") +
         is_wrong<gg_tt_dilepton>("gg_tt_dilepton");
} catch (const std::exception& failure) {
  std::printf("failed: %s\n", failure.what());
  return 1;
}
