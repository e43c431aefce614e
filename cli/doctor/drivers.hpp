// Tasks that load a driver. Each runs in a process of its own, and prints its answer.
#pragma once

#include <string>

namespace bkma::cli::doctor {

/// - "cuda": `status NUMBER NAME`, or `missing`; then `card CAPABILITY NAME` for each.
/// - "opencl": `platform NAME` for each.
/// - "opencl:NUMBER": runs a kernel on that platform, and reports as the programs in probes/ do.
void do_driver_task(const std::string& task);

}  // namespace bkma::cli::doctor
