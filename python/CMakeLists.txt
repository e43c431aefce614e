# Python has all that the extension needs in its stable ABI from 3.12 on. A wheel asks for that.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  src/array_kind.cpp src/buffer.cpp src/built_in_steps.cpp src/card_kernels.cpp src/chain.cpp src/chain_bindings.cpp
  src/devices.cpp src/fingerprint.cpp src/interpreter.cpp src/module.cpp src/operator_plans.cpp src/own_step.cpp
  src/plan_cache.cpp src/running.cpp src/tape.cpp src/traced.cpp src/trees.cpp src/xla_handler.cpp)
bkma_host_only(_native)
target_link_libraries(_native PRIVATE bkma::bkma bkma_warnings ${CMAKE_DL_LIBS})
# The frameworks bring CUDA run times of their own, which must not meet ours.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)

set(cuda_version "")
set(cuda_architectures "")
if(bkma_BACKEND STREQUAL "cuda")
  target_compile_definitions(_native PRIVATE BKMA_PYTHON_CUDA)
  set(cuda_version ${CUDAToolkit_VERSION})
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " cuda_architectures)
endif()
target_compile_definitions(_native PRIVATE BKMA_VERSION="${PROJECT_VERSION}"
  BKMA_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  BKMA_CUDA_VERSION="${cuda_version}" BKMA_CUDA_ARCHITECTURES="${cuda_architectures}")

install(TARGETS _native LIBRARY DESTINATION bkma)
# Users' operators are compiled against these when they first run.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION bkma)
