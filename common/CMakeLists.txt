# What the command and both applications share, as "common/NAME.hpp". It knows nothing of the library.
find_package(fmt CONFIG REQUIRED)
add_library(bkma_common STATIC chart.cpp progress.cpp)
target_include_directories(bkma_common PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_features(bkma_common PUBLIC cxx_std_20)
# fmt's headers alone, so that the installed programs need no library of it.
target_link_libraries(bkma_common PUBLIC fmt::fmt-header-only PRIVATE bkma_warnings)
bkma_host_only(bkma_common UNOPTIMISED)
