// The processes of a run: one, or the ranks of MPI.
#pragma once

#include "plasma_case.hpp"

#include <bkma/backend/array.hpp>
#include <bkma/mpi/block_layout.hpp>

namespace vlasov {

using bkma::mpi::block;

/// The distribution, with a row for each position and a column for each velocity. A process holds a
/// block of whole rows at first, and can trade it for a block of whole columns.
class phase_space {
 public:
  phase_space() = default;
  phase_space(const phase_space&) = delete;
  phase_space& operator=(const phase_space&) = delete;
  virtual ~phase_space() = default;

  virtual bkma::view<double> rows() = 0;
  virtual bkma::view<double> columns() = 0;
  virtual void hold_rows() = 0;
  virtual void hold_columns() = 0;
};

/// Every process must call these in the same order, but for `send`, `receive` and `report_failure`.
class processes {
 public:
  processes() = default;
  processes(const processes&) = delete;
  processes& operator=(const processes&) = delete;
  virtual ~processes() = default;

  virtual int rank() const = 0;
  virtual int count() const = 0;
  virtual int count_on_machine() const = 0;
  /// The first process writes the files and the reports.
  bool leads() const { return rank() == 0; }
  block own_block(index extent) const { return bkma::mpi::block_of(extent, rank(), count()); }

  virtual bkma::queue open_queue(const std::string& device) const = 0;
  /// MPI cannot read this device's memory, so what the processes trade passes through the host.
  virtual bool trade_through_host(const bkma::queue& on) const = 0;
  virtual index bytes_for(const bkma::queue& on, index rows, index columns) const = 0;
  virtual std::unique_ptr<phase_space> spread(const bkma::queue& on, index rows,
                                              index columns) const = 0;

  /// Each process has filled its own equal part.
  virtual void all_gather(const bkma::queue& on, bkma::array<double>& parts) const = 0;
  virtual void send_to_leader(std::span<const double> values) const = 0;
  virtual void receive(int from, std::span<double> values) const = 0;
  virtual void meet() const = 0;

  /// Prints the message, and ends the other processes unless they have failed too.
  virtual void report_failure(const std::string& message) const = 0;
};

/// The ranks of MPI if a launcher started several, and else this process alone.
std::unique_ptr<processes> join_processes();

/// Defined only in a build with MPI.
std::unique_ptr<processes> join_mpi_ranks();

}  // namespace vlasov
