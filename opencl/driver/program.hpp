#pragma once

#include "context.hpp"

#include <common/request.hpp>

namespace bkma::opencl {

class program : public object<program, _cl_program, CL_INVALID_PROGRAM> {
 public:
  /// Its state on one device.
  struct build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::shared_ptr<const image> compiled;
    std::shared_ptr<CUmod_st> module;
  };

  enum class origin : std::uint8_t { source, binary, link };
  enum class outcome : std::uint8_t { built, failed, bad_options };

  /// It is for `members`, with a binary for each if it is made from binaries.
  program(std::shared_ptr<context> within, std::vector<device*> members, origin from,
          std::string text = {}, const std::vector<image>& binaries = {});

  /// Takes each device through its request. Those for binaries hold no source.
  outcome make(const std::vector<std::pair<device*, request>>& requests);

  build build_for(cl_device_id member) const;
  /// Those of the devices that have an executable. There must be one.
  std::vector<kernel_signature> kernels() const;

  bool describes_arguments() const;

  /// While any of these exists, the program cannot be built again.
  std::shared_ptr<const void> forbid_builds() const { return kernel_token_; }

  const std::shared_ptr<context> owner;
  const std::vector<device*> devices;
  const origin made_from;
  const std::string source;

 private:
  const std::shared_ptr<const void> kernel_token_ = std::make_shared<char>();
  mutable std::mutex mutex_;
  std::vector<build> builds_;
};

}  // namespace bkma::opencl
