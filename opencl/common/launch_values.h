// What OpenCL tells a work item and CUDA does not. The driver passes these as each kernel's last
// parameter, an array of 64-bit words, and the built-ins read them. This is both C++ and OpenCL C.
// Stored binaries depend on the order.
#pragma once

// NOLINTNEXTLINE(performance-enum-size)
enum launch_value {
  launch_first_item = 0,  // three each; the first two are of this piece of a split range
  launch_first_group = 3,
  launch_groups = 6,
  launch_offset = 9,
  launch_dimensions = 12,
  launch_value_count = 13,
};
