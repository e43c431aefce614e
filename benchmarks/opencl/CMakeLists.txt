find_package(OpenCL REQUIRED)
find_library(BKMA_CLBLAST clblast)
bkma_opencl_needs(BKMA_CLBLAST libclblast-dev)

add_executable(bkma-opencl-speed speed.cpp)
target_link_libraries(bkma-opencl-speed PRIVATE OpenCL::OpenCL ${BKMA_CLBLAST})
