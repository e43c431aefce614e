# The table that ends configuring: what is on, what is off, and why.

function(bkma_report part enabled reason)
  string(SUBSTRING "${part}                    " 0 20 padded)
  if(enabled)
    set_property(GLOBAL APPEND PROPERTY bkma_report "  ${padded} on   ${reason}")
  else()
    set_property(GLOBAL APPEND PROPERTY bkma_report "  ${padded} off  ${reason}")
  endif()
endfunction()

# A part lacks a dependency. That stops configuring if its option is ON, and not if it is AUTO.
function(bkma_report_missing part option reason)
  if(NOT ${option} STREQUAL "AUTO")
    message(FATAL_ERROR "${option} is ${${option}}, but ${reason}")
  endif()
  bkma_report("${part}" OFF "${reason}")
endfunction()

function(bkma_print_report)
  get_property(rows GLOBAL PROPERTY bkma_report)
  message(STATUS "bkma ${PROJECT_VERSION}:")
  foreach(row IN LISTS rows)
    message(STATUS "${row}")
  endforeach()
endfunction()
