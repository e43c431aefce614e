// A header that the released MadGraph plugin wrote, on the host and in an operator.
#include "../stored/process/uux_tth.hpp"
#include "check.hpp"
#include "points.hpp"

namespace released {

struct evaluate {
  BKMA_FN void operator()(auto& team, bkma::span<double> line, double& square) const {
    team.once([&] {
      double momenta[5][4];
      for (int k = 0; k < 20; ++k) momenta[k / 4][k % 4] = line[k];
      square = process(momenta);
    });
  }

  bkma::mem::uux_tth process;
};

inline void check_process(const bkma::queue& queue) {
  const point given = point_of("uux_tth");
  const auto* momenta = reinterpret_cast<const double(*)[4]>(given.momenta.data());
  auto card = bkma::mem::param_card::read("param_card.dat");
  const bkma::mem::uux_tth process(card);
  CHECK(std::abs(process(momenta) / given.square - 1) < 1e-10);

  bkma::array<double> lines(queue, {1, 20}, given.momenta);
  bkma::array<double> squares(queue, {1});
  bkma::for_each(queue, bkma::lines(lines, 1), evaluate{process}, bkma::line_output(squares));
  CHECK(std::abs(squares.to_vector()[0] / given.square - 1) < 1e-10);

  // The square has two powers of the Yukawa coupling.
  CHECK(card.get("yukawa", 6) == 164 && card.get("decay", 6) == 1.35);
  CHECK(card.get("sminputs", 3) == 0.104 && card.get("wolfenstein", 1) == 0.23);
  card.set("yukawa", 6, 82.0);
  CHECK(std::abs(bkma::mem::uux_tth(card)(momenta) / given.square - 0.25) < 1e-10);
  CHECK(bkma::mem::param_card().get("mass", 25) == 125);

  bool refused = false;
  try {
    bkma::mem::param_card::read("absent.dat");
  } catch (const std::runtime_error&) {
    refused = true;
  }
  CHECK(refused);
}

}  // namespace released

int main(int count, char** arguments) {
  const auto open = [](const char* device) { return bkma::queue(device); };
  return released::run_checks(count, arguments, open, released::check_process);
}
