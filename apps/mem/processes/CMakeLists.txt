# The generated matrix elements, as <processes/NAME.hpp>.
add_library(bkma_processes INTERFACE)
target_include_directories(bkma_processes INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(bkma_processes INTERFACE bkma::core)
