// The processes of a run: one, or the ranks of MPI.
#pragma once

#include "decomposition.hpp"

#include <bkma/array.hpp>

namespace bkma {
class plan;
}

namespace vlasov {

struct line_update;

/// The axes along which a process has only a block of each line.
class split_axes {
 public:
  split_axes() = default;
  split_axes(const split_axes&) = delete;
  split_axes& operator=(const split_axes&) = delete;
  virtual ~split_axes() = default;

  virtual bool has(int along) const = 0;
  /// `f` is this process's box, whose other axes may have been reshaped.
  virtual bkma::plan plan_along(int along, const bkma::view<double>& f,
                                const line_update& update) const = 0;
  /// By all runs of those plans.
  virtual index bytes_sent() const = 0;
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

  virtual bkma::queue open_queue(const std::string& device) const = 0;
  /// MPI cannot read this device's memory, so what the processes trade passes through the host.
  virtual bool trade_through_host(const bkma::queue& on) const = 0;
  /// Null if there is only one process.
  virtual std::unique_ptr<split_axes> connect(const bkma::queue& on,
                                              const process_grid& grid) const = 0;

  /// Each value becomes the sum of the processes' values in its place, or the least of them.
  virtual void add_up(std::span<double> values) const = 0;
  virtual void find_least(std::span<double> values) const = 0;
  /// What those two have cost this process, if MPI sends as little as it can.
  virtual index bytes_sent_for_sums() const = 0;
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
