// CUDA's driver loads this library into a program that starts it. It adds up CUPTI's records.
#include "log.hpp"

#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

namespace bkma::cli::watch {
namespace {

struct totals {
  std::uint64_t count = 0;
  std::uint64_t ns = 0;
  /// A kernel's time in small launches, or a transfer's bytes.
  std::uint64_t more = 0;
};

const char* way_of(const CUpti_ActivityMemcpy& copy) {
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return "to_device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return "to_host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "within_host";
    default: return "within_device";
  }
}

/// One buffer's records. Later versions of each kind begin as these early ones do.
class tally {
 public:
  void add(const CUpti_Activity& record) {
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel4&>(record);
      const std::uint64_t ns = time_of(kernel);
      const bool small =
          ns < small_launch_ns ||
          std::int64_t{kernel.gridX} * kernel.gridY * kernel.gridZ < small_launch_blocks;
      count(kernels_[kernel.name == nullptr ? "unnamed" : kernel.name], ns, small ? ns : 0);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy&>(record);
      count(transfers_[way_of(copy)], time_of(copy), copy.bytes);
    }
  }

  std::string lines() const {
    using std::to_string;
    std::string text =
        last_ == 0 ? "" : "span " + to_string(first_) + " " + to_string(last_) + "\n";
    for (const auto& [kind, table] :
         {std::pair{"kernel ", &kernels_}, {"transfer ", &transfers_}}) {
      for (const auto& [name, sum] : *table)
        text += kind + to_string(sum.count) + " " + to_string(sum.ns) + " " + to_string(sum.more) +
                " " + name + "\n";
    }
    return text;
  }

 private:
  static void count(totals& sum, std::uint64_t ns, std::uint64_t more) {
    sum = {sum.count + 1, sum.ns + ns, sum.more + more};
  }

  /// Work that had not ended with the program has no times.
  template <class Record>
  std::uint64_t time_of(const Record& record) {
    if (record.start == 0 || record.end < record.start) return 0;
    first_ = std::min(first_, record.start);
    last_ = std::max(last_, record.end);
    return record.end - record.start;
  }

  std::map<std::string, totals> kernels_;
  std::map<std::string, totals> transfers_;
  std::uint64_t first_ = UINT64_MAX;
  std::uint64_t last_ = 0;
};

// These have no destructors, as CUPTI may call back while the program exits.
void* cupti = nullptr;
const char* log_path = nullptr;
pid_t recording_process = 0;
std::atomic<int> buffers_lent = 0;

// CUPTI is opened by name, so that its absence can be reported.
#define CALL_CUPTI(function, ...) \
  reinterpret_cast<decltype(&function)>(dlsym(cupti, #function))(__VA_ARGS__)

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = std::size_t{4} << 20U;
  *buffer = static_cast<std::uint8_t*>(std::calloc(*size, 1));
  *most_records = 0;
  ++buffers_lent;
}

void CUPTIAPI read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t filled) {
  static const auto next = reinterpret_cast<decltype(&cuptiActivityGetNextRecord)>(
      dlsym(cupti, "cuptiActivityGetNextRecord"));
  tally sums;
  for (CUpti_Activity* record = nullptr; next(buffer, filled, &record) == CUPTI_SUCCESS;)
    sums.add(*record);
  std::free(buffer);
  std::size_t dropped = 0;
  CALL_CUPTI(cuptiActivityGetNumDroppedRecords, context, stream, &dropped);
  append_to_log(log_path, sums.lines() + (dropped > 0 ? "blind CUPTI dropped some records\n" : ""));
  --buffers_lent;
}

void finish() {
  if (getpid() != recording_process) return;
  CALL_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  append_to_log(log_path,
                buffers_lent == 0
                    ? "finished\n"
                    : "finished\nblind another profiler in the program took CUPTI's records\n");
}

void start() {
  const char* path = std::getenv(log_variable);  // NOLINT(concurrency-mt-unsafe)
  if (path == nullptr) return;
  log_path = strdup(path);
  cupti = dlopen(BKMA_CUPTI_FILE, RTLD_NOW);
  if (cupti == nullptr)
    return append_to_log(
        log_path, "blind " BKMA_CUPTI_FILE
                  " was not found; install libcupti-dev, or add its folder to LD_LIBRARY_PATH\n");
  CUptiResult status = CALL_CUPTI(cuptiActivityRegisterCallbacks, lend_buffer, read_buffer);
  // A context's record makes CUPTI borrow a buffer at once, and `finish` looks for its return.
  for (const CUpti_ActivityKind kind :
       {CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY}) {
    if (status == CUPTI_SUCCESS) status = CALL_CUPTI(cuptiActivityEnable, kind);
  }
  if (status != CUPTI_SUCCESS) {
    const char* name = "an unknown error";
    CALL_CUPTI(cuptiGetResultString, status, &name);
    return append_to_log(log_path, std::string("blind CUPTI would not start: ") + name + "\n");
  }
  recording_process = getpid();
  append_to_log(log_path, "started\n");
  std::atexit(finish);
}

}  // namespace
}  // namespace bkma::cli::watch

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, bkma::cli::watch::start);
  return 1;
}
