#include "common/launcher.hpp"
#include "workers.hpp"

#include <bkma/mpi/communicator.hpp>

namespace bkma::mem {
namespace {

constexpr int leader = 0;
enum message : std::uint8_t {
  setup_message,
  knots_message,
  events_message,
  weights_message,
  end_message
};

struct setup {
  model given;
  double least_log_x;
};

// The ranks run one program on one kind of machine, so values travel as their bytes.
template <class T>
void send(int to, message kind, const std::vector<T>& values) {
  MPI_Send(values.data(), static_cast<int>(values.size() * sizeof(T)), MPI_BYTE, to, kind,
           MPI_COMM_WORLD);
}

template <class T>
std::vector<T> receive(int from, message kind) {
  MPI_Status status;
  MPI_Probe(from, kind, MPI_COMM_WORLD, &status);
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  std::vector<T> values(static_cast<std::size_t>(bytes) / sizeof(T));
  MPI_Recv(values.data(), bytes, MPI_BYTE, from, kind, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return values;
}

bool leader_goes_on() {
  MPI_Status status;
  MPI_Probe(leader, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  if (status.MPI_TAG == end_message) receive<char>(leader, end_message);
  return status.MPI_TAG != end_message;
}

class remote_worker : public worker {
 public:
  remote_worker(int rank, const model& given, const tabulated_pdf& pdf) : rank_(rank) {
    send(rank_, setup_message, std::vector<setup>{{given, pdf.least_log_x}});
    send(rank_, knots_message, pdf.knots);
  }

  /// The rank cannot end until its answer is taken.
  ~remote_worker() override {
    if (busy_) receive<event_weights>(rank_, weights_message);
  }

  void start(std::vector<event> events) override {
    send(rank_, events_message, events);
    busy_ = true;
  }

  std::optional<std::vector<event_weights>> collect() override {
    int arrived = 0;
    MPI_Iprobe(rank_, weights_message, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    if (arrived == 0) return {};
    busy_ = false;
    return receive<event_weights>(rank_, weights_message);
  }

 private:
  int rank_;
  bool busy_ = false;
};

/// MPI's own failures end the run, as its default handler has it.
class mpi_world : public ranks {
 public:
  mpi_world() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    place_ = mpi::place_in(MPI_COMM_WORLD);
  }

  ~mpi_world() override {
    for (int rank = 1; leads() && rank < place_.ranks; ++rank)
      send(rank, end_message, std::vector<char>{});
    MPI_Finalize();
  }

  int count() const { return place_.ranks; }
  bool leads() const final { return place_.rank == leader; }

  queue open_queue(const std::string& device) const override {
    return mpi::queue_for_rank(MPI_COMM_WORLD, device);
  }

  std::vector<std::unique_ptr<worker>> hire(const queue& on, const model& given,
                                            const tabulated_pdf& pdf) const override {
    std::vector<std::unique_ptr<worker>> all = ranks::hire(on, given, pdf);
    for (int rank = 1; rank < place_.ranks; ++rank)
      all.push_back(std::make_unique<remote_worker>(rank, given, pdf));
    return all;
  }

  void serve(const queue& on) const override {
    if (!leader_goes_on()) return;
    const setup asked = receive<setup>(leader, setup_message)[0];
    const integrator own(on, asked.given,
                         {receive<parton_densities>(leader, knots_message), asked.least_log_x});
    while (leader_goes_on())
      send(leader, weights_message, own.weigh(receive<event>(leader, events_message)));
  }

  void abandon() const override {
    if (!leads()) MPI_Abort(MPI_COMM_WORLD, 1);
  }

 private:
  mpi::place place_;
};

}  // namespace

std::unique_ptr<ranks> join_mpi() {
  auto world = std::make_unique<mpi_world>();
  apps::refuse_separate_worlds(world->count());
  return world;
}

}  // namespace bkma::mem
