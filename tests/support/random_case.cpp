#include "random_case.hpp"

#include <algorithm>
#include <numeric>

namespace {

bkma::index one_of(generator& random, std::initializer_list<bkma::index> choices) {
  return *(choices.begin() + between(random, 0, std::ssize(choices) - 1));
}

void choose_shape(random_case& made) {
  generator& random = made.random;
  const auto rank = static_cast<int>(between(random, 1, 4));
  made.axis = static_cast<int>(between(random, 0, rank - 1));
  const bkma::index length = one_of(random, {1, 2, 3, 16, 64, 256, between(random, 4, 40),
                                             between(random, 41, 400), between(random, 400, 2500)});
  bkma::index room = std::min<bkma::index>(5000 / length, 100);
  made.shape = {};
  for (int axis = 0; axis < rank; ++axis) made.shape.push_back(length);
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (axis == made.axis) continue;
    made.shape[axis] = std::min(room, one_of(random, {1, 2, 3, 4, 16, 32, between(random, 5, 70)}));
    room /= made.shape[axis];
  }
}

/// Small enough for every device that is not cramped.
void choose_sizes(random_case& made) {
  generator& random = made.random;
  bkma::plan_options& options = made.options;
  options.columns = one_of(random, {1, 2, 3, 4, made.length() > 400 ? 4 : 8});
  options.slabs = made.length() > 400 ? 1 : between(random, 1, 3);
  options.lanes =
      std::min(one_of(random, {1, 2, 3, 4, 8, 20, 40}), 128 / options.columns / options.slabs);
  options.chunk = std::max(one_of(random, {1, 4, 7, 16, 64}), made.length() / 60);
  options.stages = between(random, 2, 4);
  options.segments = one_of(random, {1, 1, 2, 5});
}

/// Halves the line and the plan's sizes. Returns false if nothing is left to halve.
bool shrink(random_case& made) {
  bkma::plan_options& o = made.options;
  bool shrunk = false;
  for (bkma::index* size : {&made.shape[made.axis], &o.columns, &o.slabs, &o.lanes, &o.chunk}) {
    shrunk = shrunk || *size > 1;
    *size = (*size + 1) / 2;
  }
  return shrunk;
}

/// The message of the error that the case ended in, if any.
std::string attempt(int seed, random_case made, const std::function<void(random_case&)>& check) {
  const bkma::plan_options& o = made.options;
  const std::string about = bkma::detail::concat(
      "seed ", seed, ": shape ", to_string(made.shape), ", axis ", made.axis,
      made.in_place ? ", in place, " : ", separate, ", to_string(o.schedule), " ",
      to_string(bkma::dims{o.columns, o.slabs, o.lanes, o.chunk, o.stages, o.segments}));
  SCOPED_TRACE(about);
  try {
    check(made);
    return "";
  } catch (const bkma::error& thrown) {
    return about + ": " + thrown.what();
  }
}

/// Shapes that chance seldom gives, and that a CPU's default plans each treat in a way of their
/// own: few columns of many slabs, few long lines, and rows that do not fill their last vector.
void for_cpu_shapes(int first_seed, const std::function<void(random_case&)>& check) {
  const bkma::dims shapes[] = {{43, 37, 3}, {9, 300, 2},  {1, 2900, 3}, {6, 70, 19},
                               {2, 9, 101}, {1, 150, 99}, {37, 141, 1}};
  for (int k = 0; k < 2 * std::ssize(shapes) && !testing::Test::HasFailure(); ++k) {
    const int seed = first_seed + k;
    const random_case made{generator(static_cast<std::uint64_t>(seed)), shapes[k / 2], 1,
                           k % 2 == 0};
    EXPECT_EQ(attempt(seed, made, check), "");
  }
}

}  // namespace

bool is_cramped(const bkma::queue& on) {
  const bkma::device_limits& limits = on.limits();
  return limits.gpu && (limits.on_chip_bytes_per_group < 200'000 || limits.threads_per_group < 128);
}

bkma::index random_case::lines() const { return bkma::detail::checked_size(with_length(1), 1); }

bkma::dims random_case::with_length(bkma::index length) const {
  bkma::dims changed = shape;
  changed[axis] = length;
  return changed;
}

void for_random_cases(const bkma::queue& on, std::initializer_list<bkma::schedule> schedules,
                      const std::function<void(random_case&)>& check) {
  const char* asked = std::getenv("BKMA_TEST_CASES");  // NOLINT(concurrency-mt-unsafe)
  const int cases = asked != nullptr ? std::stoi(asked) : 60;
  for (int seed = 0; seed < cases && !testing::Test::HasFailure(); ++seed) {
    random_case made{generator(static_cast<std::uint64_t>(seed))};
    choose_shape(made);
    made.in_place = between(made.random, 0, 3) > 0;
    const auto turn = seed % (std::ssize(schedules) + 1);
    if (turn < std::ssize(schedules)) {
      made.options.schedule = *(schedules.begin() + turn);
      choose_sizes(made);
    }
    std::string error = attempt(seed, made, check);
    const auto too_large = [&] {
      return made.options.schedule != bkma::schedule::automatic && is_cramped(on) &&
             (error.find("bytes on chip") != std::string::npos ||
              error.find("threads in a group") != std::string::npos);
    };
    while (too_large() && shrink(made)) error = attempt(seed, made, check);
    EXPECT_EQ(error, "");
  }
  if (!on.limits().gpu) for_cpu_shapes(cases, check);
}

random_layout::random_layout(generator& random, const bkma::dims& extents)
    : shape(extents), strides(extents) {
  constexpr bkma::index guard = 64;
  const bool plain = between(random, 0, 1) == 0;
  const auto sometimes = [&] { return !plain && between(random, 0, 3) == 0; };
  std::vector<int> order(static_cast<std::size_t>(shape.rank()));
  std::iota(order.rbegin(), order.rend(), 0);
  if (sometimes()) std::ranges::shuffle(order, random);
  first = guard + (sometimes() ? between(random, 1, 3) : 0);
  size = sometimes() ? 2 : 1;
  for (const int axis : order) {
    const bool reversed = sometimes();
    strides[axis] = reversed ? -size : size;
    if (reversed) first += size * (shape[axis] - 1);
    size = size * shape[axis] + (sometimes() ? between(random, 1, 4) : 0);
  }
  size += 2 * guard + 3;
}

std::size_t random_layout::position(int axis, bkma::index line, bkma::index i) const {
  bkma::index at = first + i * strides[axis];
  for (int other = shape.rank() - 1; other >= 0; --other) {
    if (other == axis) continue;
    at += line % shape[other] * strides[other];
    line /= shape[other];
  }
  return static_cast<std::size_t>(at);
}
