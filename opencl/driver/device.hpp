#pragma once

#include "cuda.hpp"
#include "object.hpp"
#include "range.hpp"

#include <span>

namespace bkma::opencl {

/// A card. It uses CUDA's primary context, which it keeps until the process ends: that takes a
/// large part of a second to start, and programs make and drop OpenCL contexts freely.
class device : public _cl_device_id {
 public:
  /// Makes the card's context the thread's own, and puts back any that the program was using.
  class scope {
   public:
    explicit scope(const device& on) { cuda().cuCtxPushCurrent(on.context_); }
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() {
      CUcontext popped = nullptr;
      cuda().cuCtxPopCurrent(&popped);
    }
  };

  struct event_returner {
    device* to;
    bool timed;
    void operator()(CUevent unused) const;
  };
  using lent_event = std::unique_ptr<CUevent_st, event_returner>;

  explicit device(CUdevice found);

  static const std::vector<device*>& all();
  static device& from(cl_device_id given);

  /// Comes before any scope.
  void start();

  /// These need a scope.
  lent_event record_event(CUstream on, bool timed);
  void upload(CUdeviceptr to, const void* from, std::size_t bytes) const;
  /// When a timed event happened, on `host_nanoseconds`' clock.
  cl_ulong time_of(CUevent happened);

  std::size_t attribute(CUdevice_attribute which) const { return attribute_of(card, which); }

  const CUdevice card;
  const int architecture;
  const std::size_t memory_bytes;
  const std::size_t local_bytes;
  const range_limits limits;

 private:
  void set_clock();

  std::once_flag started_;
  CUcontext context_ = nullptr;
  CUstream upload_stream_ = nullptr;

  std::mutex spare_mutex_;
  std::vector<CUevent> spare_events_[2];

  std::mutex clock_mutex_;
  CUstream clock_stream_ = nullptr;
  lent_event clock_event_;
  cl_ulong clock_time_ = 0;
};

/// CL_INVALID_DEVICE if it is not one of them.
std::size_t place_among(const std::vector<device*>& devices, cl_device_id member);

cl_platform_id the_platform();

cl_ulong host_nanoseconds();

/// Negative if `to` came first.
std::int64_t nanoseconds_between(CUevent from, CUevent to);

}  // namespace bkma::opencl
