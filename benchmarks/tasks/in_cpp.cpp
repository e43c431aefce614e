// The six tasks as a C++ programmer would write them, in a library for the benchmark to load.
#include <bkma/bkma.hpp>

namespace tasks {

using bkma::index;

struct weno5 {
  static constexpr index reach = 2;

  BKMA_FN static float weight(float share, float p, float q) {
    const float roughness = 1e-6F + 13.F / 12 * p * p + 0.25F * q * q;
    return share / (roughness * roughness);
  }

  BKMA_FN float operator()(auto old, index i) const {
    const float a = old[i - 2];
    const float b = old[i - 1];
    const float c = old[i];
    const float d = old[i + 1];
    const float e = old[i + 2];
    const float w0 = weight(0.1F, a - 2 * b + c, a - 4 * b + 3 * c);
    const float w1 = weight(0.6F, b - 2 * c + d, b - d);
    const float w2 = weight(0.3F, c - 2 * d + e, 3 * c - 4 * d + e);
    return (w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)) /
           (6 * (w0 + w1 + w2));
  }
};

/// A NaN in the window gives a NaN, as in NumPy.
struct median5 {
  static constexpr index reach = 2;

  BKMA_FN static float least(float a, float b) { return std::isnan(a) ? a : (a < b ? a : b); }
  BKMA_FN static float most(float a, float b) { return std::isnan(a) ? a : (a > b ? a : b); }

  BKMA_FN float operator()(auto old, index i) const {
    const float low = most(least(old[i - 2], old[i - 1]), least(old[i + 1], old[i + 2]));
    const float high = least(most(old[i - 2], old[i - 1]), most(old[i + 1], old[i + 2]));
    return most(least(low, high), least(most(low, high), old[i]));
  }
};

struct discount {
  BKMA_FN bkma::affine<float> operator()(float reward, index /*i*/) const {
    return {0.99F, reward};
  }
};

struct envelope {
  BKMA_FN float start() const { return 0; }
  BKMA_FN float step(float& level, float x, index /*i*/) const {
    const float rise = std::fabs(x) - level;
    return level += (rise > 0 ? 0.3F : 0.01F) * rise;
  }
};

struct kalman {
  struct estimate {
    float mean;
    float variance;
  };

  BKMA_FN estimate start() const { return {0, 1}; }
  BKMA_FN float step(estimate& now, float measured, index /*i*/) const {
    const float predicted = now.variance + 0.01F;
    const float gain = predicted / (predicted + 0.5F);
    now = {now.mean + gain * (measured - now.mean), (1 - gain) * predicted};
    return now.mean;
  }
};

struct eliminate {
  struct row {
    float y;
    float ratio;
  };

  BKMA_FN row start() const { return {0, 0}; }
  BKMA_FN float step(row& last, float rhs, index /*i*/, float lower, float diag, float upper,
                     float& ratio) const {
    const float inverse = 1 / (diag - lower * last.ratio);
    last = {(rhs - lower * last.y) * inverse, upper * inverse};
    ratio = last.ratio;
    return last.y;
  }
};

struct substitute {
  BKMA_FN bkma::affine<float> operator()(float y, index /*i*/, float ratio) const {
    return {-ratio, y};
  }
};

namespace {

/// `task` counts as in mathematics.py. The arrays are the output, the input and the diagonals.
bkma::plan plan_for(int task, const bkma::queue& on, float* const* arrays,
                    const bkma::dims& shape) {
  const auto array = [&](int k) { return bkma::view(arrays[k], shape); };
  const auto lines = bkma::lines(array(1), array(0), 1);
  const auto plan = [&](const auto&... steps) { return bkma::make_plan(on, lines, steps...); };
  if (task == 0) return plan(bkma::map_step(weno5{}, bkma::periodic));
  if (task == 1) return plan(bkma::map_step(median5{}, bkma::nearest));
  if (task == 2) return plan(bkma::sweep_step(bkma::recurrence<float>(discount{}), bkma::backward));
  if (task == 3) return plan(bkma::sweep_step(envelope{}, bkma::forward));
  if (task == 4) return plan(bkma::sweep_step(kalman{}, bkma::forward));
  const bkma::point_scratch<float> ratios;
  return plan(bkma::sweep_step(eliminate{}, bkma::forward, bkma::per_point(array(2)),
                               bkma::per_point(array(3)), bkma::per_point(array(4)),
                               bkma::point_output(ratios)),
              bkma::sweep_step(bkma::recurrence<float>(substitute{}), bkma::backward,
                               bkma::per_point(ratios)));
}

bkma::queue queue_for([[maybe_unused]] bool on_card) {
#ifdef __CUDACC__
  // PyTorch's events are on the default stream.
  if (on_card) return bkma::cuda_queue(nullptr);
#endif
  return bkma::queue(on_card ? "gpu" : "cpu");
}

}  // namespace
}  // namespace tasks

/// The plan lives as long as the process.
extern "C" bkma::plan* bkma_plan_task(int task, int on_card, float* const* arrays,
                                      const bkma::index* shape) {
  return new bkma::plan(tasks::plan_for(task, tasks::queue_for(on_card != 0), arrays,
                                        {shape[0], shape[1], shape[2]}));
}

extern "C" void bkma_run_task(const bkma::plan* plan) { plan->run(); }
