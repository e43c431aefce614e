#include "conv1d.hpp"

namespace bkma::detail {

BKMA_COMPILE(conv1d, float16);
BKMA_COMPILE(conv1d, bfloat16);

}  // namespace bkma::detail
