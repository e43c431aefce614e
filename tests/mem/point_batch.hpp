// A process at many points on a device, a thread to each.
#pragma once

#include "reference_points.hpp"

#include <bkma/bkma.hpp>

template <class Process>
struct evaluate_points {
  static constexpr bkma::index points_an_item = 256;

  BKMA_FN void operator()(auto& team, bkma::index item) const {
    team.loop(points_an_item, [&](bkma::index i) {
      const bkma::index point = item * points_an_item + i;
      results[point] = process(momenta + point * Process::particles);
    });
  }

  Process process;
  const double (*momenta)[4];
  double* results;
};

/// The reference points, repeated to fill `items` teams.
template <class Process>
class point_batch {
 public:
  point_batch(const bkma::queue& on, const reference_points& points, bkma::index items)
      : queue_(on),
        items_(items),
        results_(on, {items * evaluate_points<Process>::points_an_item}),
        momenta_(on, {size(), Process::particles, 4}) {
    std::vector<double> repeated(momenta_.size());
    for (std::size_t i = 0; i < repeated.size(); ++i)
      repeated[i] = points.momenta()[i % points.momenta().size()];
    momenta_.copy_from(repeated);
  }

  void evaluate(const Process& process) {
    const auto* momenta = reinterpret_cast<const double(*)[4]>(momenta_.data());
    bkma::for_each(queue_, bkma::items(items_),
                   evaluate_points<Process>{process, momenta, results_.data()});
  }

  bkma::index size() const { return results_.size(); }
  std::vector<double> results() const { return results_.to_vector(); }

 private:
  bkma::queue queue_;
  bkma::index items_;
  bkma::array<double> results_;
  bkma::array<double> momenta_;
};
