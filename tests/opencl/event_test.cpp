#include "fixture.hpp"

#include <atomic>

namespace {

cl::Event fill_after(const cl::CommandQueue& on, const cl::Buffer& buffer, int value,
                     const events& waits = {}) {
  cl::Event done;
  on.enqueueFillBuffer(buffer, value, 0, sizeof value, &waits, &done);
  return done;
}

TEST_F(opencl, a_wait_list_orders_the_queues_of_every_device) {
  const cl::Context shared(CL_DEVICE_TYPE_GPU);
  const auto devices = shared.getInfo<CL_CONTEXT_DEVICES>();
  const cl::CommandQueue first(shared, devices.front());
  const cl::CommandQueue second(shared, devices.back());
  constexpr std::size_t size = 16U << 20U;
  const cl::Buffer buffer(shared, 0, size);
  for (int round = 1; round < 5; ++round) {
    events filled(1);
    first.enqueueFillBuffer(buffer, round, 0, size, nullptr, filled.data());
    int last = 0;
    second.enqueueReadBuffer(buffer, CL_TRUE, size - sizeof last, sizeof last, &last, &filled);
    EXPECT_EQ(last, round);
  }
}

TEST_F(opencl, a_user_event_holds_back_all_that_depends_on_it) {
  const cl::CommandQueue other(context, device);
  const cl::Buffer buffer = buffer_of(std::vector{1});
  cl::UserEvent gate(context);
  const cl::Event first = fill_after(other, buffer, 2, {gate});
  const cl::Event behind = fill_after(other, buffer, 3);
  EXPECT_EQ(contents<int>(buffer)[0], 1);
  const cl::Event across = fill_after(queue, buffer, 4, {behind});
  for (const cl::Event& each : {first, behind, across}) EXPECT_EQ(status_of(each), CL_QUEUED);
  const std::jthread opener([&] { gate.setStatus(CL_COMPLETE); });
  EXPECT_EQ(contents<int>(buffer)[0], 4);
  other.finish();
  EXPECT_EQ(status_of(behind), CL_COMPLETE);
}

TEST_F(opencl, a_failed_user_event_ends_its_dependants_unrun) {
  const cl::Buffer buffer = buffer_of(std::vector{1});
  cl::UserEvent gate(context);
  const cl::Event first = fill_after(queue, buffer, 2, {gate});
  const cl::Event second = fill_after(queue, buffer, 3, {first});
  EXPECT_CODE(CL_INVALID_VALUE, gate.setStatus(CL_RUNNING));
  gate.setStatus(-7);
  EXPECT_CODE(CL_INVALID_OPERATION, gate.setStatus(CL_COMPLETE));
  EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, second.wait());
  const events waits{gate};
  const int value = 5;
  EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
              queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, sizeof value, &value, &waits));
  EXPECT_EQ(contents<int>(buffer)[0], 1);
}

TEST_F(opencl, out_of_order_commands_pass_held_ones_but_no_barrier) {
  const cl::CommandQueue free(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const cl::Buffer buffer = buffer_of(std::vector{1});
  cl::UserEvent gate(context);
  fill_after(free, buffer, 2, {gate});
  cl::Event marker;
  free.enqueueMarkerWithWaitList(nullptr, &marker);
  fill_after(free, buffer, 3).wait();
  free.enqueueBarrierWithWaitList();
  const cl::Event last = fill_after(free, buffer, 4);
  EXPECT_EQ(status_of(marker), CL_QUEUED);
  EXPECT_EQ(contents<int>(buffer)[0], 3);
  gate.setStatus(CL_COMPLETE);
  last.wait();
  EXPECT_EQ(contents<int>(buffer)[0], 4);
}

TEST_F(opencl, callbacks_come_unasked_and_may_call_the_driver) {
  struct shared_state {
    cl::UserEvent next;
    std::atomic<int> stages = 0;
  } state{cl::UserEvent(context)};
  const cl::Buffer buffer = buffer_of(std::vector{1});
  const cl::CommandQueue other(context, device);
  cl::Event second = fill_after(other, buffer, 3, {state.next});
  for (const cl_int stage : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
    second.setCallback(
        stage,
        [](cl_event, cl_int status, void* data) {
          static_cast<shared_state*>(data)->stages += 1 << status;
        },
        &state);
  }
  EXPECT_EQ(state.stages, 0);
  fill_after(queue, buffer, 2)
      .setCallback(
          CL_COMPLETE,
          [](cl_event, cl_int, void* data) {
            static_cast<shared_state*>(data)->next.setStatus(CL_COMPLETE);
          },
          &state);
  ASSERT_TRUE(soon([&] { return state.stages == 7; }));
  EXPECT_EQ(contents<int>(buffer)[0], 3);
}

TEST_F(opencl, a_callback_may_need_a_lock_that_the_caller_holds) {
  static std::mutex mutex;
  static std::atomic<bool> called;
  called = false;
  {
    const std::scoped_lock lock(mutex);
    fill_after(queue, cl::Buffer(context, 0, 4), 1)
        .setCallback(CL_COMPLETE, [](cl_event, cl_int, void*) {
          const std::scoped_lock again(mutex);
          called = true;
        });
    queue.finish();
  }
  EXPECT_TRUE(soon([] { return called.load(); }));
}

TEST_F(opencl, profiled_times_are_in_order_and_within_the_hosts) {
  const cl::CommandQueue timed(context, device, CL_QUEUE_PROFILING_ENABLE);
  const cl::Buffer buffer(context, 0, 16U << 20U);
  const auto began = std::chrono::steady_clock::now();
  events fills(5);
  for (cl::Event& each : fills) timed.enqueueFillBuffer(buffer, 1, 0, 16U << 20U, nullptr, &each);
  timed.finish();
  const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - began;
  cl_ulong last_end = 0;
  for (const cl::Event& each : fills) {
    const std::array times{each.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(),
                           each.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(),
                           each.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                           each.getProfilingInfo<CL_PROFILING_COMMAND_END>()};
    EXPECT_TRUE(std::ranges::is_sorted(times));
    EXPECT_LT(times[2], times[3]);
    EXPECT_GE(times[2], std::exchange(last_end, times[3]));
  }
  EXPECT_LE(last_end - fills[0].getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(), spent.count());
  const cl::Event untimed = fill_after(queue, buffer, 1);
  untimed.wait();
  EXPECT_CODE(CL_PROFILING_INFO_NOT_AVAILABLE,
              untimed.getProfilingInfo<CL_PROFILING_COMMAND_END>());
}

TEST_F(opencl, threads_share_queues_and_events) {
  const cl::CommandQueue timed(context, device, CL_QUEUE_PROFILING_ENABLE);
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int value = 1000 * thread; value < 1000 * thread + 300; ++value) {
        const cl::Buffer own(context, 0, sizeof value);
        cl::UserEvent gate(context);
        const events filled{fill_after(value % 2 == 0 ? queue : timed, own, value, {gate})};
        int found = -1;
        cl::Event read;
        (value % 3 == 0 ? queue : timed)
            .enqueueReadBuffer(own, CL_FALSE, 0, sizeof found, &found, &filled, &read);
        gate.setStatus(CL_COMPLETE);
        read.wait();
        ASSERT_EQ(found, value);
      }
    });
  }
}

TEST_F(opencl, bad_wait_lists_are_refused) {
  const cl::Buffer buffer(context, 0, 4);
  EXPECT_CODE(CL_INVALID_CONTEXT,
              fill_after(queue, buffer, 1, {cl::UserEvent(cl::Context(device))}));
  EXPECT_CODE(CL_INVALID_EVENT_WAIT_LIST, fill_after(queue, buffer, 1, {cl::Event()}));
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
}

}  // namespace
