// Who weighs the events: this process's device, and those of the other MPI ranks.
#pragma once

#include "physics/integrator.hpp"

#include <optional>

namespace bkma::mem {

/// It has one batch at a time. Neither call waits for the batch.
class worker {
 public:
  worker() = default;
  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;
  virtual ~worker() = default;

  virtual void start(std::vector<event> events) = 0;
  virtual std::optional<std::vector<event_weights>> collect() = 0;
};

/// As it stands, this process alone. Only the leader reads and writes files.
class ranks {
 public:
  ranks() = default;
  ranks(const ranks&) = delete;
  ranks& operator=(const ranks&) = delete;
  virtual ~ranks() = default;

  virtual bool leads() const { return true; }
  /// Every rank calls it, or none.
  virtual queue open_queue(const std::string& device) const { return library_queue(device); }
  /// For the leader: a worker for each rank, its own first.
  virtual std::vector<std::unique_ptr<worker>> hire(const queue& on, const model& given,
                                                    const tabulated_pdf& pdf) const;
  /// For the others: works until the leader ends.
  virtual void serve(const queue& /*on*/) const {}
  /// For a rank that has failed, and for which the others may be waiting.
  virtual void abandon() const {}
};

/// The ranks of MPI if a launcher started several.
std::unique_ptr<ranks> join_ranks();

/// Defined only in a build with MPI.
std::unique_ptr<ranks> join_mpi();

}  // namespace bkma::mem
