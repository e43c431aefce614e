// Moves a distribution between the processes' boxes and files, which hold it in rows: all the
// velocities of one position. A few rows at a time pass through a buffer, the stage.
#pragma once

#include "phase_block.hpp"

#include <functional>

namespace vlasov {

using row_source = std::function<void(index position, std::span<double> row)>;
using row_sink = std::function<void(index position, std::span<const double> row)>;

class row_stage {
 public:
  row_stage(const bkma::queue& on, const plasma_case& run, const processes& all,
            const process_grid& grid);

  static index bytes_for(const plasma_case& run, const processes& all);

  /// Each process reads the rows of its own positions, and keeps its own velocities.
  void load(const species& kind, const phase_block& values, const row_source& source);

  /// Gives the leader's `sink` every row in order. If there is a `change`, the leader first calls
  /// it with a copy of the rows on its device.
  void send(const species& kind, const phase_block& values, const row_sink& sink,
            const std::function<void(const phase_block&)>& change = {});

 private:
  /// Calls `visit` with boxes of whole rows that fit the stage, in the order of their positions.
  void for_each_stageful(const species& kind, const std::function<void(const box&)>& visit) const;
  void for_each_row(const box& rows, const std::function<void(index, std::span<double>)>& visit);
  /// The leader is left with the rows in `rows_`.
  void gather(const species& kind, const phase_block& values, const box& rows);

  const plasma_case& run_;
  const processes& all_;
  process_grid grid_;
  bkma::array<double> stage_;
  /// Both are as large as the stage while it is in use.
  std::vector<double> rows_;
  std::vector<double> part_;
};

}  // namespace vlasov
