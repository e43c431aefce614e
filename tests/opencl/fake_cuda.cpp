// Stands in for CUDA's driver. Device memory is the host's, and kernels do nothing, except that one
// named `fault` does. Work runs as late as CUDA may run it, which shows up a missing wait.
// FAKE_CUDA_CARDS lists the cards' architectures.
#include <driver/cuda.hpp>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
// NOLINTBEGIN(bugprone-reserved-identifier,readability-named-parameter)

using work_list = std::deque<std::function<void()>>;

struct stamp {
  std::shared_ptr<work_list> stream;
  bool reached = false;
  std::chrono::steady_clock::time_point time;
};

namespace {

constexpr std::size_t card_bytes = std::size_t{1} << 30U;

std::mutex mutex;
thread_local int contexts_pushed = 0;
CUresult fault = CUDA_SUCCESS;
std::vector<int> cards;
/// Never destroyed, since programs free memory from their own static destructors.
auto& blocks = *new std::map<CUdeviceptr, std::size_t>;
std::size_t allocated = 0;

template <class Action>
CUresult in_context(const Action& action) {
  if (contexts_pushed == 0) return CUDA_ERROR_INVALID_CONTEXT;
  const std::scoped_lock lock(mutex);
  if (fault != CUDA_SUCCESS) return fault;
  CUresult result = CUDA_SUCCESS;
  if constexpr (std::is_same_v<decltype(action()), CUresult>) {
    result = action();
  } else {
    action();
  }
  return fault == CUDA_SUCCESS ? result : fault;
}

void step(work_list& stream) {
  if (stream.empty()) return;
  const std::function<void()> next = std::move(stream.front());
  stream.pop_front();
  next();
}

void reach(const stamp& awaited) {
  while (!awaited.reached) step(*awaited.stream);
}

void* memory_at(CUdeviceptr address, std::size_t bytes) {
  const auto block = std::make_reverse_iterator(blocks.upper_bound(address));
  if (block == blocks.rend() || address + bytes > block->first + block->second) std::abort();
  return reinterpret_cast<void*>(address);
}

}  // namespace

struct CUstream_st {
  std::shared_ptr<work_list> work = std::make_shared<work_list>();
};
struct CUevent_st {
  std::shared_ptr<stamp> last;
};
struct CUfunc_st {
  bool faults;
};
struct CUmod_st {
  std::string ptx;
  std::map<std::string, CUfunc_st> functions;
};

namespace {

CUresult later(CUstream stream, const std::function<void()>& work) {
  return in_context([&] { stream->work->push_back(work); });
}

template <class Word>
CUresult set_words(CUdeviceptr to, Word value, std::size_t count, CUstream stream) {
  return later(stream, [=] {
    std::fill_n(static_cast<Word*>(memory_at(to, count * sizeof value)), count, value);
  });
}

}  // namespace

CUresult cuInit(unsigned) {
  const char* listed = std::getenv("FAKE_CUDA_CARDS");  // NOLINT(concurrency-mt-unsafe)
  std::istringstream words(listed == nullptr ? "" : listed);
  cards.assign(std::istream_iterator<int>(words), {});
  return cards.empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char** text) { return *text = "illegal", CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = cards.size(), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* card, int ordinal) { return *card = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = card_bytes, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext) { return ++contexts_pushed, CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext*) { return --contexts_pushed, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  return std::strncpy(name, "stand-in", room), CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice card) {
  const std::map<CUdevice_attribute, int> known = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, cards.at(card) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, cards.at(card) % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10}};
  *value = known.contains(which) ? known.at(which) : 1;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* made, unsigned) {
  return in_context([&] { *made = new CUstream_st; });
}

CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&] { delete stream; });
}

CUresult cuStreamQuery(CUstream stream) {
  return in_context([&] {
    if (stream->work->empty()) return CUDA_SUCCESS;
    return step(*stream->work), CUDA_ERROR_NOT_READY;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&] {
    while (!stream->work->empty()) step(*stream->work);
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return later(stream, [awaited = event->last] { reach(*awaited); });
}

CUresult cuEventCreate(CUevent* made, unsigned) {
  return in_context([&] { *made = new CUevent_st; });
}

CUresult cuEventDestroy(CUevent event) {
  return in_context([&] { delete event; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->last = std::make_shared<stamp>(stamp{stream->work});
  return later(stream, [mark = event->last] {
    mark->reached = true;
    mark->time = std::chrono::steady_clock::now();
  });
}

/// Time passes between calls, so the second one finds it reached.
CUresult cuEventQuery(CUevent event) {
  return in_context([&] {
    if (event->last->reached) return CUDA_SUCCESS;
    return reach(*event->last), CUDA_ERROR_NOT_READY;
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&] { reach(*event->last); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent from, CUevent to) {
  return in_context([&] {
    if (!from->last->reached || !to->last->reached) return CUDA_ERROR_NOT_READY;
    const std::chrono::duration<float, std::milli> interval = to->last->time - from->last->time;
    return *milliseconds = interval.count(), CUDA_SUCCESS;
  });
}

CUresult cuMemAlloc(CUdeviceptr* made, size_t bytes) {
  return in_context([&] {
    if (allocated + bytes > card_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    *made = reinterpret_cast<CUdeviceptr>(operator new(bytes, std::align_val_t(256)));
    allocated += blocks[*made] = bytes;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* made, size_t bytes, unsigned) {
  return cuMemAlloc(made, bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&] {
    allocated -= blocks.extract(address).mapped();
    operator delete(reinterpret_cast<void*>(address), std::align_val_t(256));
  });
}

CUresult cuMemHostAlloc(void** made, size_t bytes, unsigned) {
  return in_context([&] { *made = operator new(bytes); });
}

CUresult cuMemFreeHost(void* memory) {
  return in_context([&] { operator delete(memory); });
}

/// As with pageable memory, the source is read before this returns.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return later(stream, [=, staged = std::string(static_cast<const char*>(from), bytes)] {
    std::memcpy(memory_at(to, bytes), staged.data(), bytes);
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return later(stream, [=] { std::memcpy(to, memory_at(from, bytes), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return later(stream, [=] { std::memcpy(memory_at(to, bytes), memory_at(from, bytes), bytes); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* asked, CUstream stream) {
  return later(stream, [c = *asked] {
    for (size_t z = 0; z < c.Depth; ++z) {
      for (size_t y = 0; y < c.Height; ++y) {
        const size_t to = (z * c.dstHeight + y) * c.dstPitch;
        const size_t from = (z * c.srcHeight + y) * c.srcPitch;
        std::memcpy(
            c.dstMemoryType == CU_MEMORYTYPE_HOST ? static_cast<char*>(c.dstHost) + to
                                                  : memory_at(c.dstDevice + to, c.WidthInBytes),
            c.srcMemoryType == CU_MEMORYTYPE_HOST ? static_cast<const char*>(c.srcHost) + from
                                                  : memory_at(c.srcDevice + from, c.WidthInBytes),
            c.WidthInBytes);
      }
    }
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return set_words(to, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return set_words(to, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return set_words(to, value, count, stream);
}

CUresult cuModuleLoadDataEx(CUmodule* made, const void* ptx, unsigned, CUjit_option*, void**) {
  return in_context([&] { *made = new CUmod_st{static_cast<const char*>(ptx)}; });
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&] { delete module; });
}

CUresult cuModuleGetFunction(CUfunction* found, CUmodule module, const char* name) {
  return in_context([&] {
    if (module->ptx.find(std::string(".entry ") + name + "(") == std::string::npos)
      return CUDA_ERROR_NOT_FOUND;
    *found =
        &module->functions.try_emplace(name, CUfunc_st{std::string(name) == "fault"}).first->second;
    return CUDA_SUCCESS;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
  return in_context([&] { *value = which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0; });
}

CUresult cuLaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, unsigned, CUstream stream, void**, void**) {
  return later(stream, [function] {
    if (function->faults) fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  });
}

// NOLINTEND(bugprone-reserved-identifier,readability-named-parameter)
// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
