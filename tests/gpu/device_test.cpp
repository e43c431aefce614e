// What a device with memory of its own can show, under any back end.
#include "operators.hpp"

class device_test : public on_device {};
INSTANTIATE_TEST_SUITE_P(on, device_test, testing::Values(device_names()[0]),
                         [](const auto& each) { return each.param; });

namespace {

struct same_name {
  BKMA_FN int operator()(auto old, bkma::index i) const { return old[i] + 1; }
};

}  // namespace

namespace gpu_operators {

int after_other_files_operator(const bkma::queue& on) { return after(on, same_name{}); }

using shared_operators::running_sum;

TEST_P(device_test, memory_on_the_wrong_side_is_refused) {
  if (slow()) GTEST_SKIP() << "a CPU device may take host memory";
  std::vector<double> host{1, 2, 3};
  expect_error(bkma::error_kind::invalid_argument, "the array is host memory", [&] {
    bkma::map(queue(), bkma::lines(host, 0), add_one_to_previous{}, bkma::periodic);
  });
  EXPECT_EQ(host, (std::vector<double>{1, 2, 3}));
  bkma::array<double> x(queue(), {3}, host);
  expect_error(bkma::error_kind::invalid_argument, "is in GPU memory", [&] {
    bkma::map(bkma::queue("cpu"), bkma::lines(x, 0), add_one_to_previous{}, bkma::periodic);
  });
  EXPECT_EQ(x.to_vector(), host);
}

struct fill_by_line {
  static constexpr index reach = 0;
  struct on_line {
    BKMA_FN float operator()(auto /*old*/, index /*i*/) const { return value; }
    float value;
  };
  BKMA_FN on_line prepare(bkma::line_info line) const {
    return {static_cast<float>(1 + line.number() % 7)};
  }
};

struct previous {
  BKMA_FN float operator()(auto old, index i) const { return old[i - 1]; }
};

struct count_wrong {
  BKMA_FN void operator()(auto& team, bkma::span<float> line, int& wrong) const {
    const index value = 1 + team.line().number() % 7;
    const int count = team.sum(line.size(), [&](index i) {
      return line[i] == static_cast<float>(value * (i == 0 ? line.size() : i)) ? 0 : 1;
    });
    team.once([&] { wrong = count; });
  }
};

// It needs 18 GB, so it runs only with --gtest_also_run_disabled_tests.
TEST_P(device_test, DISABLED_arrays_pass_two_to_the_32_elements) {
  for (const int axis : {2, 1}) {
    const bkma::dims shape = axis == 2 ? bkma::dims{270000, 4, 4096} : bkma::dims{1, 4096, 1080000};
    bkma::array<float> x(queue(), shape);
    bkma::array<int> wrong(queue(), {shape[0], shape[3 - axis]});
    bkma::map(queue(), bkma::lines(x, axis), fill_by_line{}, bkma::periodic);
    bkma::sweep(queue(), bkma::lines(x, axis), running_sum<float>{}, bkma::forward);
    bkma::map(queue(), bkma::lines(x, axis), previous{}, bkma::periodic);
    bkma::for_each(queue(), bkma::lines(x, axis), count_wrong{}, bkma::line_output(wrong));
    EXPECT_EQ(std::ranges::count(wrong.to_vector(), 0), 1080000) << "axis " << axis;
    // Read without the library's own arithmetic: the last line ended at 4096 (1 + j mod 7).
    float moved_to_front = 0;
    bkma::detail::device_of(queue()).copy(&moved_to_front,
                                          x.data() + x.size() - 1 - 4095 * x.strides()[axis],
                                          sizeof(float), bkma::detail::transfer::to_host);
    queue().wait();
    EXPECT_EQ(moved_to_front, 4096 * (1 + 1079999 % 7));
  }
}

}  // namespace gpu_operators
