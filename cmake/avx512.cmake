# On x86, each of the CPU's loops is compiled for three instruction sets, and a program picks one when it runs.
# A build for this machine alone can leave out the widest if the machine lacks it, which saves a quarter of the time.
set(bkma_without_avx512 "")
if(NOT BKMA_AVX512)
  set(bkma_without_avx512 "BKMA_AVX512 is ${BKMA_AVX512}")
elseif(BKMA_AVX512 STREQUAL "AUTO" AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS /proc/cpuinfo bkma_avx512_flags REGEX "avx512f" LIMIT_COUNT 1)
  if(NOT bkma_avx512_flags)
    set(bkma_without_avx512 "this machine lacks it: set BKMA_AVX512=ON to build for others")
  endif()
endif()

if(bkma_without_avx512)
  target_compile_definitions(bkma_core INTERFACE $<BUILD_INTERFACE:BKMA_DETAIL_NO_AVX512>)
  bkma_report("AVX-512" OFF "${bkma_without_avx512}")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  bkma_report("AVX-512" ON "used where the CPU has it")
endif()
