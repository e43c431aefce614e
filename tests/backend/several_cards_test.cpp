// Work on the second card of a pretended CUDA runtime, which notes where contexts get made. As in
// CUDA 12 and later, cudaSetDevice makes one, and so does any call that needs one and finds none.
#include "../../python/src/devices.hpp"

#include <bkma/array.hpp>
#include <bkma/backend/cuda/queue.hpp>

#include <gtest/gtest.h>

#include <array>
#include <map>

struct CUctx_st {
  int card;
  int holds;
};

namespace {

struct machine {
  std::array<CUctx_st, 2> contexts{{{0, 0}, {1, 0}}};
  /// The thread's stack of contexts.
  std::vector<CUctx_st*> current;
  /// The card of each allocation that is live.
  std::map<const void*, int> memory;
  bool second_card_is_taken = false;
} cuda;

int current_card() { return cuda.current.empty() ? 0 : cuda.current.back()->card; }

cudaError_t use_context() { return cuda.current.empty() ? cudaSetDevice(0) : cudaSuccess; }

cudaError_t allocate(void** memory, std::size_t bytes) {
  *memory = new std::byte[bytes];
  cuda.memory[*memory] = current_card();
  return use_context();
}

template <class Handle>
cudaError_t create(Handle* made) {
  return allocate(reinterpret_cast<void**>(made), 1);
}

cudaError_t release(void* memory) {
  cuda.memory.erase(memory);
  delete[] static_cast<std::byte*>(memory);
  return use_context();
}

cudaError_t find_in_driver(const std::string& name, void** found) {
  const auto offer = [&](const char* own_name, auto function) {
    if (name == own_name) *found = reinterpret_cast<void*>(+function);
  };
  offer("cuDeviceGet", [](int* card, int ordinal) {
    *card = ordinal;
    return 0;
  });
  offer("cuDevicePrimaryCtxGetState", [](int card, unsigned*, int* active) {
    *active = cuda.contexts.at(card).holds > 0;
    return 0;
  });
  offer("cuDevicePrimaryCtxRetain", [](CUctx_st** context, int card) {
    if (card == 1 && cuda.second_card_is_taken) return 46;
    ++(*context = &cuda.contexts.at(card))->holds;
    return 0;
  });
  offer("cuDevicePrimaryCtxRelease", [](int card) {
    EXPECT_GT(--cuda.contexts.at(card).holds, 0) << "the context, and its memory, are gone";
    return 0;
  });
  offer("cuCtxPushCurrent", [](CUctx_st* context) {
    cuda.current.push_back(context);
    return 0;
  });
  offer("cuCtxPopCurrent", [](CUctx_st**) {
    cuda.current.pop_back();
    return 0;
  });
  return cudaSuccess;
}

}  // namespace

#if CUDART_VERSION >= 13000
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** found, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  return find_in_driver(name, found);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** found, unsigned long long,
                                    cudaDriverEntryPointQueryResult*) {
  return find_in_driver(name, found);
}
#endif

cudaError_t cudaSetDevice(int card) {
  CUctx_st& context = cuda.contexts.at(card);
  context.holds = std::max(context.holds, 1);
  if (!cuda.current.empty()) cuda.current.pop_back();
  cuda.current.push_back(&context);
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* card) {
  *card = current_card();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* card, int) {
  card->totalGlobalMem = 1 << 30;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  *value = 1;
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* address) {
  found->type = cudaMemoryTypeDevice;
  found->device = cuda.memory.at(address);
  return use_context();
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                            cudaStream_t) {
  std::memcpy(to, from, bytes);
  return use_context();
}

cudaError_t cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t, cudaStream_t) {
  return allocate(memory, bytes);
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "pretended"; }
cudaError_t cudaMalloc(void** memory, size_t bytes) { return allocate(memory, bytes); }
cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) { return allocate(memory, bytes); }
cudaError_t cudaStreamCreate(cudaStream_t* made) { return create(made); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* made, const cudaMemPoolProps*) { return create(made); }
cudaError_t cudaFree(void* memory) { return release(memory); }
cudaError_t cudaFreeHost(void* memory) { return release(memory); }
cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return release(memory); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return release(stream); }
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return release(pool); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return use_context(); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return use_context(); }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return use_context(); }

bkma::queue bkma::library_queue(std::string_view device) { return queue(device); }

namespace {

using stream_device = bkma::detail::cuda::stream_device<bkma::detail::cuda::runtime>;

class several_cards_test : public testing::Test {
 protected:
  void SetUp() override { cuda = {}; }

  static void work_on_second_card(const bkma::queue& on) {
    const bkma::array<int> x(on, {3}, std::vector{1, 2, 3});
    const std::shared_ptr<void> scratch = bkma::detail::device_of(on).allocate_scratch(8);
    bkma::detail::device_of(on).check_address(x.data(), "x");
    EXPECT_EQ(x.to_vector(), (std::vector{1, 2, 3}));
    for (const auto& [address, card] : cuda.memory) EXPECT_EQ(card, 1);
  }
};

TEST_F(several_cards_test, a_queues_whole_life_touches_only_its_card) {
  work_on_second_card(bkma::queue(std::make_shared<stream_device>(1, std::nullopt)));
  EXPECT_EQ(cuda.contexts[0].holds, 0);
  EXPECT_EQ(cuda.contexts[1].holds, 1);
  EXPECT_EQ(current_card(), 0);
  EXPECT_TRUE(cuda.memory.empty());
}

TEST_F(several_cards_test, the_card_that_the_caller_chose_stays_current) {
  cudaSetDevice(0);
  work_on_second_card(bkma::cuda_queue(nullptr, 1));
  EXPECT_EQ(cuda.current, std::vector{cuda.contexts.data()});
}

TEST_F(several_cards_test, pythons_calls_touch_only_their_card) {
  work_on_second_card(bkma::python::queue_on(1, 0));
  {
    const std::shared_ptr<void> entered = bkma::python::enter_card(1);
    EXPECT_EQ(current_card(), 1);
  }
  EXPECT_EQ(cuda.contexts[0].holds, 0);
  EXPECT_EQ(current_card(), 0);
}

TEST_F(several_cards_test, a_card_that_cannot_be_opened_is_not_replaced_by_another) {
  cuda.second_card_is_taken = true;
  EXPECT_THROW(bkma::cuda_queue(nullptr, 1), bkma::error);
  EXPECT_EQ(cuda.contexts[0].holds, 0);
}

}  // namespace
