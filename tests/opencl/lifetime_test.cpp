#include "fixture.hpp"

#include <malloc.h>

#include <atomic>

namespace {

TEST_F(opencl, a_command_keeps_its_buffer_until_it_is_done) {
  std::atomic<int> order = 0;
  cl::UserEvent gate(context);
  int found = 0;
  {
    cl::Buffer buffer = buffer_of(std::vector{9});
    buffer.setDestructorCallback(
        [](cl_mem, void* data) { *static_cast<std::atomic<int>*>(data) += 1; }, &order);
    buffer.setDestructorCallback(
        [](cl_mem, void* data) { static_cast<std::atomic<int>*>(data)->store(10); }, &order);
    const events waits{gate};
    queue.enqueueReadBuffer(buffer, CL_FALSE, 0, sizeof found, &found, &waits);
  }
  EXPECT_EQ(order, 0);
  gate.setStatus(CL_COMPLETE);
  ASSERT_TRUE(soon([&] { return order == 11; }));
  EXPECT_EQ(found, 9);
}

TEST_F(opencl, an_object_keeps_those_that_it_came_from) {
  const cl::Kernel kernel = [&] {
    const cl::Program program(cl::Context(device), "kernel void nothing() {}", true);
    return cl::Kernel(program, "nothing");
  }();
  const cl::CommandQueue later(kernel.getInfo<CL_KERNEL_CONTEXT>(), device);
  later.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
  EXPECT_EQ(later.finish(), CL_SUCCESS);
}

TEST_F(opencl, released_buffers_make_room_without_a_wait) {
  const std::size_t large = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 4;
  for (int round = 0; round < 8; ++round)
    EXPECT_CODE(CL_SUCCESS, queue.enqueueFillBuffer(cl::Buffer(context, 0, large), round, 0, 4));
}

TEST_F(opencl, memory_is_flat_over_many_creations) {
  const cl::Program program = built("kernel void nothing(global int* a) {}");
  const cl::Program::Binaries binaries = program.getInfo<CL_PROGRAM_BINARIES>();
  const auto cycles = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const cl::Context own(device);
      const cl::CommandQueue unused(own, device);
      const cl::UserEvent never_set(own);
      const cl::Program source(own, "kernel void nothing() {}");
      if (i % 200 == 0) cl::Program(own, {device}, binaries).build();
      // Together these are more than any card holds.
      cl::Buffer buffer(context, 0, (4U << 20U) + i % 16);
      const cl_buffer_region region{128, 128};
      const cl::Buffer part = buffer.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
      cl::Event done;
      queue.enqueueNDRangeKernel(kernel_with(program, "nothing", part), cl::NullRange, 1,
                                 cl::NullRange, nullptr, &done);
      done.wait();
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const std::size_t settled = cycles(2000);
  // Under 8 bytes a cycle, which is less than any allocation.
  EXPECT_LT(cycles(100000), settled + 800000);
}

TEST_F(opencl, a_fault_is_reported_and_fails_its_event) {
  // It spoils the process's CUDA context, so it has a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto provoke = [&] {
    context = cl::Context(device, nullptr, [](const char* reason, const void*, std::size_t, void*) {
      std::cerr << reason << '\n';
    });
    const cl::Program program = built("kernel void fault(global int* a) { *a = 1; }");
    const cl::CommandQueue own(context, device);
    cl::Event done;
    own.enqueueNDRangeKernel(kernel_with(program, "fault", cl::Buffer()), cl::NullRange, 1,
                             cl::NullRange, nullptr, &done);
    std::_Exit(clFinish(own()) == CL_OUT_OF_RESOURCES && status_of(done) < 0 ? 0 : 1);
  };
  EXPECT_EXIT(provoke(), testing::ExitedWithCode(0), "illegal");
}

}  // namespace
