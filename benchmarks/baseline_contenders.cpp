// The two ways that people update lines without bkma, around the same arithmetic:
// - second array: each point is computed into a full-size copy, which is then copied back;
// - one group a line: a group (on a CPU, a thread) computes a line into scratch, and copies it
// back.
#include "contender.hpp"
#include "timing.hpp"
#include "user_operators.hpp"

namespace bkma::bench {
namespace {

using stencil = detail::lagrange_stencil<double, 5>;

BKMA_FN double interpolate(const stencil& weights, const line<double>& old, index i) {
  return weights(detail::window_on_line<double>{old, i + weights.offset, 6}, i);
}

struct shift_lines {
  BKMA_FN auto on_line(index line, index length) const { return stencil(shifts[line], length); }
  BKMA_FN double at(const stencil& weights, const line<double>& old, index i,
                    index /*position*/) const {
    return interpolate(weights, old, i);
  }
  const double* shifts;
};

struct shift_points {
  BKMA_FN index on_line(index /*line*/, index length) const { return length; }
  BKMA_FN double at(index length, const line<double>& old, index i, index position) const {
    return interpolate(stencil(shifts[position], length), old, i);
  }
  const double* shifts;
};

struct smooth_lines {
  BKMA_FN auto on_line(index /*line*/, index /*length*/) const { return smooth_without_reach{}; }
  BKMA_FN double at(smooth_without_reach op, const line<double>& old, index i,
                    index /*position*/) const {
    return op(old, i);
  }
};

/// The table's arrays have fewer than 2^32 points, so the baselines get 32-bit division.
template <class Update>
struct problem {
  BKMA_FN index first_of(unsigned line) const { return index{line / n2} * n1 * n2 + line % n2; }
  BKMA_FN line<double> old(index first) const { return {{values + first, n1, n2}, outside}; }

  BKMA_FN double new_value(unsigned i0, unsigned i1, unsigned i2) const {
    const index first = index{i0} * n1 * n2 + i2;
    return update.at(update.on_line(index{i0} * n2 + i2, n1), old(first), i1,
                     first + index{i1} * n2);
  }

  BKMA_FN void compute_line(unsigned line, double* results, unsigned lane, unsigned lanes) const {
    const auto ready = update.on_line(line, n1);
    const index first = first_of(line);
    for (index i = lane; i < n1; i += lanes)
      results[i] = update.at(ready, old(first), i, first + i * n2);
  }

  BKMA_FN void store_line(unsigned line, const double* results, unsigned lane,
                          unsigned lanes) const {
    const index first = first_of(line);
    for (index i = lane; i < n1; i += lanes) values[first + i * n2] = results[i];
  }

  index bytes() const { return index{n0} * n1 * n2 * index{sizeof(double)}; }

  Update update;
  double* values;
  double* spare;
  unsigned n0;
  unsigned n1;
  unsigned n2;
  boundary<double> outside = periodic;
};

template <class Problem>
std::vector<contender> on_cpu(const queue& on, method how, const Problem& job) {
  using detail::cpu::threads;
  const index workers = on.limits().units;
  const auto share = [workers](index count, const auto& body) {
    threads::share(workers, count, [&](index worker, index first, index last) {
      detail::cpu::run_with(detail::cpu::widest_instruction_set(), [&] {
        for (index k = first; k < last; ++k) body(worker, static_cast<unsigned>(k));
      });
    });
  };
  if (how == method::group_per_line) {
    const auto run = [=] {
      share(index{job.n0} * job.n2, [&](index worker, unsigned line) {
        job.compute_line(line, job.spare + worker * job.n1, 0, 1);
        job.store_line(line, job.spare + worker * job.n1, 0, 1);
      });
    };
    return {{run, workers * job.n1 * index{sizeof(double)}, ""}};
  }
  const auto run = [=] {
    if (job.n2 == 1) {
      share(job.n0, [&](index, unsigned line) {
        job.compute_line(line, job.spare + job.first_of(line), 0, 1);
      });
    } else {
      share(index{job.n0} * job.n1, [&](index, unsigned row) {
        for (unsigned i2 = 0; i2 < job.n2; ++i2)
          job.spare[row * job.n2 + i2] = job.new_value(row / job.n1, row % job.n1, i2);
      });
    }
    plain_copy(on, job.values, job.spare, job.bytes());
  };
  return {{run, job.bytes(), ""}};
}

#ifdef __CUDACC__

template <class Problem>
__global__ void into_second_array(Problem job) {
  const unsigned point = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = point / job.n2;
  if (row < job.n0 * job.n1)
    job.spare[point] = job.new_value(row / job.n1, row % job.n1, point % job.n2);
}

/// A line that does not fit on chip goes to device memory instead.
template <bool OnChip, class Problem>
__global__ void one_group_a_line(Problem job) {
  extern __shared__ double chip[];
  double* results = OnChip ? chip : job.spare + index{blockIdx.x} * job.n1;
  job.compute_line(blockIdx.x, results, threadIdx.x, blockDim.x);
  __syncthreads();
  job.store_line(blockIdx.x, results, threadIdx.x, blockDim.x);
}

template <class Problem>
std::vector<contender> on_gpu(const queue& on, method how, const Problem& job) {
  cudaStream_t stream = cuda_stream(on);
  const auto line_bytes = static_cast<int>(job.n1 * sizeof(double));
  const bool on_chip = line_bytes <= on.limits().on_chip_bytes_per_group;
  const auto kernel = on_chip ? one_group_a_line<true, Problem> : one_group_a_line<false, Problem>;
  const int chip_bytes = on_chip ? line_bytes : 0;
  cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                       cudaFuncAttributeMaxDynamicSharedMemorySize, chip_bytes);
  std::vector<contender> settings;
  for (const unsigned threads : {32U, 128U, 256U, 1024U}) {
    if (how == method::group_per_line && (threads == 32 || threads <= job.n1)) {
      settings.push_back({[=] { kernel<<<job.n0 * job.n2, threads, chip_bytes, stream>>>(job); },
                          on_chip ? 0 : job.bytes(), ""});
    } else if (how == method::second_array && threads > 32) {
      const auto run = [=] {
        into_second_array<<<(job.n0 * job.n1 * job.n2 + threads - 1) / threads, threads, 0,
                            stream>>>(job);
        plain_copy(on, job.values, job.spare, job.bytes());
      };
      settings.push_back({run, job.bytes(), ""});
    }
  }
  return settings;
}

#endif

template <class Update>
std::vector<contender> contenders_for(const queue& on, const row& which,
                                      const row_arrays<double>& arrays, Update update) {
  const auto extent = [&](int axis) { return static_cast<unsigned>(which.shape[axis]); };
  const problem<Update> job{update, arrays.values, arrays.spare, extent(0), extent(1), extent(2)};
#ifdef __CUDACC__
  if (on.limits().gpu) return on_gpu(on, which.method, job);
#endif
  return on_cpu(on, which.method, job);
}

}  // namespace

std::vector<contender> baseline_contenders(const queue& on, const row& which,
                                           const row_arrays<double>& arrays) {
  if (which.work == work::no_reach) return contenders_for(on, which, arrays, smooth_lines{});
  if (which.work == work::advect_per_point)
    return contenders_for(on, which, arrays, shift_points{arrays.shifts});
  return contenders_for(on, which, arrays, shift_lines{arrays.shifts});
}

}  // namespace bkma::bench
