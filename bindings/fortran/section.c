// Describes any Fortran array section as a bkma_array. A descriptor's layout depends on the Fortran
// compiler, so this is a part of the Fortran library and not of the C one.
#include <ISO_Fortran_binding.h>
#include <bkma.h>

/// A section of another type gets the type 0, which bkma refuses by the argument's name.
void bkma_describe_section(const CFI_cdesc_t* section, int memory, bkma_array* described) {
  if (section->type == CFI_type_struct && section->rank == 0 &&
      section->elem_len == sizeof(bkma_array)) {
    *described = *(const bkma_array*)section->base_addr;
    return;
  }
  const bkma_array none = {section->base_addr, 0, memory, section->rank, {0}, {0}};
  *described = none;
  if (section->type == CFI_type_double) described->type = BKMA_FLOAT64;
  if (section->type == CFI_type_float) described->type = BKMA_FLOAT32;
  if (section->type == CFI_type_double_Complex) described->type = BKMA_COMPLEX128;
  if (section->type == CFI_type_float_Complex) described->type = BKMA_COMPLEX64;
  const CFI_index_t bytes = (CFI_index_t)section->elem_len;
  for (int axis = 0; described->type != 0 && axis < section->rank && axis < BKMA_MAX_RANK; ++axis) {
    described->shape[axis] = section->dim[axis].extent;
    described->strides[axis] = section->dim[axis].sm / bytes;
    if (section->dim[axis].sm % bytes != 0) described->type = 0;
  }
}
