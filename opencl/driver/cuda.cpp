#include "cuda.hpp"

#include <common/image.hpp>

#include <dlfcn.h>

namespace bkma::opencl {
namespace {

cuda_functions loaded;

bool load_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return false;
  // By now the header's macros have given the name its version.
#define BKMA_QUOTED(name) #name
#define BKMA_LOAD(name)                                                                     \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(dlsym(library, BKMA_QUOTED(name))); \
  if (loaded.name == nullptr) return false;
  BKMA_CUDA_FUNCTIONS(BKMA_LOAD)
#undef BKMA_LOAD
#undef BKMA_QUOTED
  return loaded.cuInit(0) == CUDA_SUCCESS;
}

std::vector<CUdevice> find_cards() {
  int count = 0;
  if (!load_driver() || loaded.cuDeviceGetCount(&count) != CUDA_SUCCESS) return {};
  std::vector<CUdevice> cards;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice card = 0;
    check(loaded.cuDeviceGet(&card, ordinal));
    if (architecture_of(card) >= oldest_architecture) cards.push_back(card);
  }
  return cards;
}

}  // namespace

const std::vector<CUdevice>& usable_cards() {
  static const std::vector<CUdevice> cards = find_cards();
  return cards;
}

const cuda_functions& cuda() { return loaded; }

int attribute_of(CUdevice card, CUdevice_attribute attribute) {
  int value = 0;
  check(loaded.cuDeviceGetAttribute(&value, attribute, card));
  return value;
}

int architecture_of(CUdevice card) {
  return 10 * attribute_of(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace bkma::opencl
