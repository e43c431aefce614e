// For nvcc and hipcc.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
using properties = hipDeviceProp_t;
#else
#define GPU(name) cuda##name
using properties = cudaDeviceProp;
#endif

#include <cstdio>

__global__ void squares(int* x) { x[threadIdx.x] = static_cast<int>(threadIdx.x * threadIdx.x); }

bool failed(GPU(Error_t) status) {
  if (status != GPU(Success)) std::printf("error: %s\n", GPU(GetErrorString)(status));
  return status != GPU(Success);
}

int main() {
  properties card{};
  int* on_card = nullptr;
  int found[64] = {};
  if (failed(GPU(GetDeviceProperties)(&card, 0)) || failed(GPU(Malloc)(&on_card, sizeof found)))
    return 1;
  squares<<<1, 64>>>(on_card);
  if (failed(GPU(GetLastError)()) ||
      failed(GPU(Memcpy)(found, on_card, sizeof found, GPU(MemcpyDeviceToHost))))
    return 1;
  if (found[63] != 63 * 63) {
    std::puts("error: the kernel's result is wrong");
    return 1;
  }
  std::printf("ran on gpu %s\n", card.name);
}
