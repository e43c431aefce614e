#include "fixture.hpp"

#include <numeric>

namespace {

TEST_F(on_a_card, every_item_runs_once_and_knows_its_place) {
  const cl::Program program = built_file("work_items.cl");
  const struct {
    cl::NDRange offset, global, local;
  } cases[] = {{cl::NullRange, 1009, cl::NullRange},
               {std::size_t{1} << 40U, 4096, 128},
               {{3, 5}, {6, 2 * 70000}, {3, 2}},
               {{3, 5, 7}, {2, 3, 131071}, {1, 3, 1}},
               {{0, 1, 2}, {30, 14, 66}, cl::NullRange}};
  for (const auto& [offset, global, local] : cases) {
    const cl::Buffer visits = buffer_of(std::vector<int>(global[0] * global[1] * global[2]));
    cl_ulong4 offsets{};
    std::copy_n(offset.get(), offset.dimensions(), offsets.s);
    queue.enqueueNDRangeKernel(
        kernel_with(program, "visit", visits, offsets, static_cast<cl_uint>(global.dimensions())),
        offset, global, local);
    const std::vector<int> counts = contents<int>(visits);
    EXPECT_EQ(std::ranges::count(counts, 1), std::ssize(counts)) << global[0];
  }
  const cl::Buffer visits = buffer_of(std::vector<int>(128));
  queue.enqueueNDRangeKernel(kernel_with(program, "fixed_group", visits), cl::NullRange, {16, 8},
                             {8, 4});
  EXPECT_EQ(contents<int>(visits), std::vector(128, 1));
}

TEST_F(on_a_card, a_range_may_have_more_groups_than_a_grid) {
  constexpr std::size_t groups = (std::size_t{1} << 31U) + 5;
  const cl::Buffer found = buffer_of(std::vector<cl_ulong>(1));
  queue.enqueueNDRangeKernel(kernel_with(built_file("work_items.cl"), "report_last", found),
                             cl::NullRange, 2 * groups, 2);
  EXPECT_EQ(contents<cl_ulong>(found)[0], groups - 1);
}

struct record {
  cl_char tag;
  cl_double weight;
  cl_int4 lanes;
};

TEST_F(on_a_card, arguments_arrive_as_they_were_when_enqueued) {
  for (const char* options : {"", "-cl-opt-disable"}) {
    const cl::Buffer out = buffer_of(std::vector<double>(8));
    cl_double16 wide{};
    wide.s[15] = 0.25;
    cl::Kernel kernel =
        kernel_with(built_file("arguments.cl", options), "by_value", out, cl_char{-3},
                    cl_ushort3{{1, 2, 60000}}, record{5, 1.5, {{6, 7, 8, 9}}}, wide,
                    cl_uchar2{{1, 200}}, cl::Buffer());
    cl::UserEvent gate(context);
    const events waits{gate};
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, cl::NullRange, &waits);
    kernel.setArg(1, cl_char{0});
    gate.setStatus(CL_COMPLETE);
    EXPECT_EQ(contents<double>(out), (std::vector<double>{-3, 60000, 5, 1.5, 1007, 0.25, 200, 1}));
  }
}

TEST_F(on_a_card, local_and_constant_arguments_work) {
  std::vector<double> values(3 * 37);
  std::iota(values.begin(), values.end(), 0.5);
  const cl::Buffer buffer = buffer_of(values);
  const cl::Buffer added = buffer_of(std::vector{0, 1000});
  queue.enqueueNDRangeKernel(kernel_with(built_file("arguments.cl"), "through_local", buffer, added,
                                         cl::Local(37), cl::Local(37 * sizeof(cl_double4))),
                             cl::NullRange, values.size(), 37);
  const std::vector<double> found = contents<double>(buffer);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t opposite = 36 - i % 37;
    EXPECT_EQ(found[i],
              values[i / 37 * 37 + opposite] + opposite + 1000 + opposite % 4 * (opposite % 4));
  }
}

TEST_F(on_a_card, groups_copy_vectors_of_three) {
  std::vector<float> values(4 * 15);
  std::iota(values.begin(), values.end(), 1.F);
  const cl::Buffer buffer = buffer_of(values);
  queue.enqueueNDRangeKernel(
      kernel_with(built_file("arguments.cl"), "copy_threes", buffer, cl::Local(5 * 16)),
      cl::NullRange, 3, 3);
  for (std::size_t i = 0; i < 5; ++i) std::copy_n(&values[4 * i], 4, &values[20 + 8 * i]);
  EXPECT_EQ(contents<float>(buffer), values);
}

TEST_F(on_a_card, atomics_have_64_bits) {
  const cl::Buffer totals = buffer_of(std::vector<cl_long>(4));
  queue.enqueueNDRangeKernel(kernel_with(built_file("arguments.cl"), "wide_atomics", totals),
                             cl::NullRange, 1000, 50);
  constexpr cl_long unit = cl_long{1} << 32U;
  EXPECT_EQ(contents<cl_long>(totals), (std::vector{500 * unit, -500 * unit, -unit, -500 * unit}));
}

TEST_F(on_a_card, printf_has_written_by_the_time_its_event_is_complete) {
  const cl::Buffer status = buffer_of(std::vector{9});
  const cl::Kernel kernel = kernel_with(built_file("arguments.cl"), "print", status, 4.25F);
  testing::internal::CaptureStdout();
  cl::Event done;
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, cl::NullRange, nullptr, &done);
  const bool complete = soon([&] { return status_of(done) == CL_COMPLETE; });
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "text| 4.25|q|-56|1099511627776|0xffffffff|100%\n1,2,3,4 7,255 -1,2,3\n"
            "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1 2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2 3\n"
            "up 1\n2 of 50%\n");
  EXPECT_TRUE(complete);
  EXPECT_EQ(contents<int>(status)[0], 0);
}

TEST_F(opencl, kernels_describe_themselves) {
  const cl::Kernel fixed(built_file("work_items.cl"), "fixed_group");
  EXPECT_EQ(fixed.getInfo<CL_KERNEL_ATTRIBUTES>(),
            "reqd_work_group_size(8,4,1) vec_type_hint(uint4)");
  EXPECT_CODE(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, fixed.getArgInfo<CL_KERNEL_ARG_NAME>(0));
  const cl::Program program = built_file("arguments.cl", "-cl-kernel-arg-info");
  const cl::Kernel values(program, "by_value");
  EXPECT_EQ(values.getArgInfo<CL_KERNEL_ARG_NAME>(6), "absent");
  EXPECT_EQ(values.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(2), "ushort3");
  EXPECT_EQ(values.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(6),
            cl_ulong{CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT});
  const cl::Kernel spaces(program, "through_local");
  for (cl_uint i = 0;
       const cl_uint space :
       {CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL})
    EXPECT_EQ(spaces.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i++), space);
}

TEST_F(opencl, bad_arguments_are_refused) {
  const cl::Program program = built("kernel void k(global int* a, local int* b, int c) {}");
  EXPECT_CODE(CL_INVALID_KERNEL_NAME, cl::Kernel(program, "other"));
  cl::Kernel kernel(program, "k");
  const auto launch = [&] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1); };
  EXPECT_CODE(CL_INVALID_ARG_INDEX, kernel.setArg(3, 1));
  EXPECT_CODE(CL_INVALID_ARG_SIZE, kernel.setArg(2, 1.0));
  EXPECT_CODE(CL_INVALID_ARG_SIZE, kernel.setArg(1, cl::Local(0)));
  EXPECT_CODE(CL_INVALID_ARG_VALUE, kernel.setArg(1, 1));
  EXPECT_CODE(CL_INVALID_ARG_VALUE, kernel.setArg(2, cl::Local(4)));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, kernel.setArg(0, cl_ulong{12345}));
  EXPECT_CODE(CL_INVALID_KERNEL_ARGS, launch());
  kernel = kernel_with(program, "k", cl::Buffer(context, 0, 4), cl::Local(4), 1);
  EXPECT_CODE(CL_INVALID_KERNEL_ARGS, launch()) << "the buffer is gone";
  const std::size_t most = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  for (const std::size_t size : {most, most + 1, SIZE_MAX}) {
    kernel = kernel_with(program, "k", cl::Buffer(), cl::Local(size), 1);
    EXPECT_CODE(size == most ? CL_SUCCESS : CL_OUT_OF_RESOURCES, launch());
  }
}

}  // namespace
