#pragma once

#include <driver/device.hpp>

namespace bkma::opencl {

/// There is at least one.
std::vector<device*> devices_of_type(cl_device_type type);

}  // namespace bkma::opencl
