#pragma once

#include "buffer.hpp"
#include "program.hpp"
#include "queue.hpp"

namespace bkma::opencl {

class kernel : public object<kernel, _cl_kernel, CL_INVALID_KERNEL> {
 public:
  /// The kernel on one device.
  struct loaded {
    const device* on;
    std::shared_ptr<CUmod_st> module;
    CUfunction function;
    range_limits limits;
    std::size_t static_local_bytes;
    std::size_t private_bytes;
    bool prints;
    /// Of each parameter in the packed arguments.
    std::vector<std::size_t> offsets;
  };

  kernel(std::shared_ptr<program> from, kernel_signature described);

  void set_argument(cl_uint index, std::size_t bytes, const void* value);

  /// Null if the program has no executable for it.
  std::shared_ptr<const loaded> on(cl_device_id member) const;

  /// With the `__local` arguments as they are now.
  std::size_t local_bytes(const loaded& where) const;

  /// Takes the arguments as they are now.
  command launch(cl_command_type type, std::shared_ptr<const loaded> where,
                 const range& over) const;

  const std::shared_ptr<program> owner;
  const kernel_signature signature;

 private:
  struct argument {
    bool set = false;
    std::size_t local_bytes = 0;
    /// OpenCL has a kernel hold no reference to it.
    std::optional<std::weak_ptr<buffer>> memory;
  };

  /// Writes their offsets into `packed`, if there is one, and returns where they end.
  std::size_t place_local_arguments(std::byte* packed, std::size_t first) const;

  const std::shared_ptr<const void> forbids_builds_;
  std::vector<std::shared_ptr<const loaded>> loaded_;
  std::vector<argument> arguments_;
  std::vector<std::size_t> offsets_;
  std::vector<std::byte> packed_;
};

}  // namespace bkma::opencl
