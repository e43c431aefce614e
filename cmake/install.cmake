include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bkma)
install(TARGETS bkma bkma_core EXPORT bkma-targets)
install(DIRECTORY include/bkma TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT bkma-targets NAMESPACE bkma:: DESTINATION ${package_dir})
if(TARGET bkma_cli)
  install(TARGETS bkma_cli)
endif()
foreach(application bkma-vlasov bkma-mem)
  if(TARGET ${application})
    # `./run demo` does not build it.
    install(TARGETS ${application} OPTIONAL)
  endif()
endforeach()
if(TARGET bkma-mem)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/LHAPDF DESTINATION share OPTIONAL)
endif()
# A file of its own, so that only those who ask for this component need MPI.
if(bkma_WITH_MPI)
  install(TARGETS bkma_mpi EXPORT bkma-mpi-targets)
  install(EXPORT bkma-mpi-targets NAMESPACE bkma:: DESTINATION ${package_dir})
endif()

configure_package_config_file(cmake/bkma-config.cmake.in bkma-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(bkma-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bkma-config.cmake ${PROJECT_BINARY_DIR}/bkma-config-version.cmake
              cmake/kernel_sources.cmake
        DESTINATION ${package_dir})
