// Making another card current for a while. cudaSetDevice cannot do that: going back to a card makes
// a context there, of hundreds of megabytes, even if it was current only by default. The driver's
// stack of contexts goes back to having none, and the runtime follows whichever is on top.
#pragma once

#include <bkma/core/error.hpp>

#include <cuda_runtime_api.h>

struct CUctx_st;

namespace bkma::detail::cuda {

/// If the card cannot be entered, the current one stays so.
class visit {
 public:
  BKMA_DETAIL_RARE visit(int /*from*/, int to) {
    const driver& calls = driver::loaded();
    unsigned flags = 0;
    CUctx_st* context = nullptr;
    entered_ = calls.complete && calls.get_card(&card_, to) == 0 &&
               calls.get_state(card_, &flags, &was_active_) == 0 &&
               calls.retain(&context, card_) == 0 && calls.push(context) == 0;
  }

  visit(const visit&) = delete;
  visit& operator=(const visit&) = delete;

  BKMA_DETAIL_RARE ~visit() {
    if (!entered_) return;
    CUctx_st* context = nullptr;
    driver::loaded().pop(&context);
    // The visit that made the context keeps it, and so the memory in it, as cudaSetDevice would.
    if (was_active_ != 0) driver::loaded().release(card_);
  }

  bool succeeded() const { return entered_; }

 private:
  /// Found through the runtime, so that a program needs no driver to start.
  struct driver {
    static const driver& loaded() {
      static const driver calls;
      return calls;
    }

    driver()
        : complete(find("cuDeviceGet", get_card) && find("cuDevicePrimaryCtxGetState", get_state) &&
                   find("cuDevicePrimaryCtxRetain", retain) &&
                   find("cuDevicePrimaryCtxRelease", release) && find("cuCtxPushCurrent", push) &&
                   find("cuCtxPopCurrent", pop)) {}

    template <class Function>
    static bool find(const char* name, Function*& function) {
      void* address = nullptr;
#if CUDART_VERSION >= 13000
      cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault);
#else
      cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
      function = reinterpret_cast<Function*>(address);
      return address != nullptr;
    }

    int (*get_card)(int* card, int ordinal) = nullptr;
    int (*get_state)(int card, unsigned* flags, int* active) = nullptr;
    int (*retain)(CUctx_st** context, int card) = nullptr;
    int (*release)(int card) = nullptr;
    int (*push)(CUctx_st* context) = nullptr;
    int (*pop)(CUctx_st** context) = nullptr;
    bool complete;
  };

  int card_ = 0;
  int was_active_ = 0;
  bool entered_ = false;
};

}  // namespace bkma::detail::cuda
