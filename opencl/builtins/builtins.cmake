# builtins.bc: libclc and libdevice, with this folder's functions in place of theirs.
set(parts "")
foreach(name conversions integers maths memory work_items)
  set(part ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
  add_custom_command(OUTPUT ${part}
    COMMAND ${BKMA_CLANG} -target nvptx64-nvidia-cuda -march=sm_60 -nogpulib -cl-std=CL1.2 -O2 -fno-strict-aliasing
            -cl-no-stdinc -include opencl-c.h -Wall -Werror -Wno-unknown-cuda-version
            -emit-llvm -c ${CMAKE_CURRENT_LIST_DIR}/${name}.cl -o ${part}
    DEPENDS builtins/${name}.cl builtins/overloads.h common/launch_values.h VERBATIM)
  list(APPEND parts ${part})
endforeach()
# llvm-link would drop libclc's functions, which nothing calls yet, were it not an override too.
set(overrides ${BKMA_LIBCLC} ${parts})
list(TRANSFORM overrides PREPEND --override=)
# The warnings are that the three spell the target differently.
add_custom_command(OUTPUT ${compiler_folder}/builtins.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link --suppress-warnings ${BKMA_LIBDEVICE} ${overrides}
          -o ${compiler_folder}/builtins.bc
  DEPENDS ${parts} ${BKMA_LIBCLC} ${BKMA_LIBDEVICE} VERBATIM)
add_custom_target(bkma_opencl_builtins DEPENDS ${compiler_folder}/builtins.bc)
