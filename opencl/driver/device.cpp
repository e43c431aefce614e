#include "device.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace bkma::opencl {
namespace {

constexpr std::size_t most_spare_events = 4096;

/// CUDA gives intervals as a float, and the two clocks drift by some parts in a million. Over this
/// long, both errors stay well under a microsecond.
constexpr cl_ulong clock_lifetime = 20'000'000;

std::size_t memory_of(CUdevice card) {
  std::size_t bytes = 0;
  check(cuda().cuDeviceTotalMem(&bytes, card));
  return bytes;
}

}  // namespace

device::device(CUdevice found)
    : card(found),
      architecture(architecture_of(found)),
      memory_bytes(memory_of(found)),
      local_bytes(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)),
      limits{.items_in_group = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
             .group = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                       attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                       attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
             .grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)}} {}

const std::vector<device*>& device::all() {
  // Never destroyed, like the handles that lead to them.
  static const auto* const devices = [] {
    auto found = std::make_unique<std::vector<device*>>();
    for (const CUdevice card : usable_cards()) found->push_back(new device(card));
    return found.release();
  }();
  return *devices;
}

std::size_t place_among(const std::vector<device*>& devices, cl_device_id member) {
  const auto found = std::ranges::find(devices, member);
  require(found != devices.end(), CL_INVALID_DEVICE);
  return found - devices.begin();
}

device& device::from(cl_device_id given) { return *all()[place_among(all(), given)]; }

void device::start() {
  std::call_once(started_, [this] {
    require(cuda().cuDevicePrimaryCtxRetain(&context_, card) == CUDA_SUCCESS,
            CL_DEVICE_NOT_AVAILABLE);
    const scope current(*this);
    check(cuda().cuStreamCreate(&upload_stream_, CU_STREAM_NON_BLOCKING));
    check(cuda().cuStreamCreate(&clock_stream_, CU_STREAM_NON_BLOCKING));
  });
}

device::lent_event device::record_event(CUstream on, bool timed) {
  CUevent found = nullptr;
  if (const std::scoped_lock lock(spare_mutex_); !spare_events_[timed].empty()) {
    found = spare_events_[timed].back();
    spare_events_[timed].pop_back();
  }
  if (found == nullptr)
    check(cuda().cuEventCreate(&found, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING));
  lent_event lent(found, {this, timed});
  check(cuda().cuEventRecord(found, on));
  return lent;
}

void device::event_returner::operator()(CUevent unused) const {
  const std::scoped_lock lock(to->spare_mutex_);
  if (to->spare_events_[timed].size() < most_spare_events) {
    to->spare_events_[timed].push_back(unused);
  } else {
    const scope current(*to);
    cuda().cuEventDestroy(unused);
  }
}

void device::upload(CUdeviceptr to, const void* from, std::size_t bytes) const {
  check(cuda().cuMemcpyHtoDAsync(to, from, bytes, upload_stream_));
  check(cuda().cuStreamSynchronize(upload_stream_));
}

/// The card stamps an event shortly before the host sees it, so its times are never early. Of a few
/// tries, that which the host saw soonest is kept.
void device::set_clock() {
  for (int trial = 0; trial < 3; ++trial) {
    lent_event stamp = record_event(clock_stream_, true);
    check(cuda().cuEventSynchronize(stamp.get()));
    const cl_ulong seen = host_nanoseconds();
    if (trial > 0 && seen >= clock_time_ + nanoseconds_between(clock_event_.get(), stamp.get()))
      continue;
    clock_event_ = std::move(stamp);
    clock_time_ = seen;
  }
}

cl_ulong device::time_of(CUevent happened) {
  const std::scoped_lock lock(clock_mutex_);
  if (host_nanoseconds() - clock_time_ > clock_lifetime) set_clock();
  return clock_time_ + nanoseconds_between(clock_event_.get(), happened);
}

cl_platform_id the_platform() {
  static _cl_platform_id platform;
  return &platform;
}

cl_ulong host_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::int64_t nanoseconds_between(CUevent from, CUevent to) {
  float milliseconds = 0;
  check(cuda().cuEventElapsedTime(&milliseconds, from, to));
  return std::llround(1e6 * milliseconds);
}

}  // namespace bkma::opencl
