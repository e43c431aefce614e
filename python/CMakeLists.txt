find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS
  src/array_kind.cpp src/buffer.cpp src/devices.cpp src/fingerprint.cpp src/interpreter.cpp src/module.cpp
  src/operator_plans.cpp src/plan_cache.cpp src/running.cpp)
bkma_host_only(_native)
target_link_libraries(_native PRIVATE bkma::bkma bkma_warnings)
# The frameworks bring CUDA run times of their own, which must not meet ours.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
if(bkma_BACKEND STREQUAL "cuda")
  target_compile_definitions(_native PRIVATE BKMA_PYTHON_CUDA)
endif()
install(TARGETS _native LIBRARY DESTINATION bkma)
