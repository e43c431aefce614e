// Handles and their reference counts. Objects own each other through `shared_ptr`; the user's
// references together count as one more owner. A handle is looked up and never followed, so a
// stale or wrong one is an error code.
#pragma once

#include "error.hpp"

#include <CL/cl_icd.h>

#include <memory>
#include <mutex>
#include <unordered_map>

namespace bkma::opencl {

const cl_icd_dispatch* dispatch_table();

/// The loader finds the driver through the first word of every handle.
struct dispatchable {
  const cl_icd_dispatch* dispatch = dispatch_table();
};

}  // namespace bkma::opencl

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's names.
struct _cl_platform_id : bkma::opencl::dispatchable {};
struct _cl_device_id : bkma::opencl::dispatchable {};
struct _cl_context : bkma::opencl::dispatchable {};
struct _cl_command_queue : bkma::opencl::dispatchable {};
struct _cl_mem : bkma::opencl::dispatchable {};
struct _cl_program : bkma::opencl::dispatchable {};
struct _cl_kernel : bkma::opencl::dispatchable {};
struct _cl_event : bkma::opencl::dispatchable {};
// NOLINTEND(bugprone-reserved-identifier)

namespace bkma::opencl {

template <class Self, class Handle, cl_int Invalid>
class object : public Handle, public std::enable_shared_from_this<Self> {
 public:
  using handle = Handle*;

  object(const object&) = delete;
  object& operator=(const object&) = delete;

  ~object() {
    if (!published_) return;
    const std::scoped_lock lock(known().mutex);
    known().objects.erase(this);
  }

  /// Gives the user a first reference.
  handle publish() {
    const std::scoped_lock lock(known().mutex);
    known().objects.emplace(this, this);
    published_ = true;
    references_ = 1;
    for_user_ = this->shared_from_this();
    return this;
  }

  static std::shared_ptr<Self> from(handle given, cl_int invalid = Invalid) {
    const std::scoped_lock lock(known().mutex);
    const auto found = known().objects.find(given);
    require(found != known().objects.end(), invalid);
    std::shared_ptr<Self> alive = found->second->weak_from_this().lock();
    require(alive != nullptr, invalid);
    return alive;
  }

  void retain() {
    const std::scoped_lock lock(known().mutex);
    if (references_++ == 0) for_user_ = this->shared_from_this();
  }

  /// Whether that was the user's last reference. The caller must be an owner.
  bool release() {
    const std::scoped_lock lock(known().mutex);
    require(references_ > 0, Invalid);
    if (--references_ == 0) for_user_.reset();
    return references_ == 0;
  }

  cl_uint references() const {
    const std::scoped_lock lock(known().mutex);
    return references_;
  }

 private:
  friend Self;
  object() = default;

  struct registry {
    std::mutex mutex;
    std::unordered_map<handle, object*> objects;
  };

  /// Never destroyed, since programs release handles from their own static destructors.
  static registry& known() {
    static auto* const all = new registry;
    return *all;
  }

  bool published_ = false;
  cl_uint references_ = 0;
  std::shared_ptr<Self> for_user_;
};

}  // namespace bkma::opencl
