#include "conv1d.hpp"

namespace bkma {

dims conv1d::output_shape(const dims& input) const {
  using detail::refuse;
  if (input.rank() != 2 && input.rank() != 3) {
    refuse("the input has shape ", to_string(input), ", but must be ([batch,] channels, length)");
  }
  const auto check_range = [](const char* name, index value, index least) {
    if (value < least || value > INT32_MAX)
      refuse(name, " is ", value, ", but must be from ", least, " to 2^31 - 1");
  };
  check_range("stride", stride, 1);
  check_range("dilation", dilation, 1);
  check_range("groups", groups, 1);
  check_range("padding", pad_before, 0);
  check_range("padding", pad_after, 0);

  const int axis = input.rank() - 1;
  const index channels = input[axis - 1];
  const dims& sizes = weight.shape();
  if (channels % groups != 0)
    refuse("groups is ", groups, ", which does not divide the input's ", channels, " channels");
  if (sizes.rank() != 3 || sizes[0] % groups != 0 || sizes[1] != channels / groups ||
      sizes[1] < 1 || sizes[2] < 1) {
    const bool suits_other_groups = sizes.rank() == 3 && sizes[1] > 0 && channels >= sizes[1] &&
                                    channels % sizes[1] == 0 && sizes[1] != channels / groups &&
                                    sizes[0] % (channels / sizes[1]) == 0;
    refuse("weight has shape ", to_string(sizes), ", but for an input of shape ", to_string(input),
           " and groups=", groups, " it must be (a multiple of ", groups, ", ", channels / groups,
           ", taps), with one or more input channels and taps",
           suits_other_groups ? detail::concat("; this weight suits groups=", channels / sizes[1])
                              : "");
  }
  if (bias && bias->shape() != dims{sizes[0]}) {
    refuse("bias has shape ", to_string(bias->shape()), ", but weight has ", sizes[0],
           " output channels");
  }

  const index padded = input[axis] + pad_before + pad_after;
  const index window = detail::capped_product(sizes[2] - 1, dilation) + 1;
  if (padded < window && input[axis] > 0) {
    refuse("weight spans ", window, " points, but a line has only ", padded, " with its padding");
  }
  if (padded >= window && input[axis] == 0 && outside.mode != boundary_mode::constant) {
    refuse("a line of no points has nothing to fill its padding with; pad with a constant");
  }
  dims output = detail::with_extent(input, axis - 1, sizes[0]);
  output[axis] = padded < window ? 0 : (padded - window) / stride + 1;
  return output;
}

namespace detail {

BKMA_COMPILE(conv1d, double);
BKMA_COMPILE(conv1d, float);

}  // namespace detail
}  // namespace bkma
