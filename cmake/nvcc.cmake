# Finds nvcc and a C++ compiler that it accepts. Sets FOVEAL_NVCC_COMMAND and `nvcc_release`, or
# leaves the reason why there is none in `no_nvcc`. A toolkit that is there but cannot work is an error.
set(or_cpu_only "or set FOVEAL_CUDA=OFF for a CPU-only build.")

if(NOT FOVEAL_NVCC AND NOT "$ENV{FOVEAL_NVCC}" STREQUAL "")
  set(FOVEAL_NVCC "$ENV{FOVEAL_NVCC}" CACHE FILEPATH "Which nvcc")
endif()
find_program(FOVEAL_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
  PATH_SUFFIXES bin NO_CACHE)

# nvcc preprocesses with a C++ compiler. Where the usual one is too new for it, an older one will do.
set(FOVEAL_NVCC_HOST "$ENV{CUDAHOSTCXX}" CACHE STRING "The C++ compiler for nvcc; empty to find one")
set(hosts ${FOVEAL_NVCC_HOST})
if(NOT hosts)
  foreach(name $ENV{CXX} g++ c++ g++-15 g++-14 g++-13 g++-12 g++-11 clang++)
    unset(host)
    find_program(host ${name} NO_CACHE)
    if(host)
      list(APPEND hosts ${host})
    endif()
  endforeach()
endif()
if(NOT hosts)
  set(no_nvcc "there was no C++ compiler, which nvcc needs")
  return()
elseif(NOT FOVEAL_NVCC)
  set(no_nvcc "nvcc was not found")
  return()
endif()

execute_process(COMMAND ${FOVEAL_NVCC} --version OUTPUT_VARIABLE banner ERROR_QUIET)
if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)")
  message(FATAL_ERROR "${FOVEAL_NVCC} does not run, or is not nvcc. Name a working one in "
    "FOVEAL_NVCC, ${or_cpu_only}")
endif()
set(nvcc_release ${CMAKE_MATCH_1})
if(nvcc_release VERSION_LESS 12.0)
  message(FATAL_ERROR "${FOVEAL_NVCC} is release ${nvcc_release}, and foveal needs 12.0 or later. "
    "Install a newer toolkit, ${or_cpu_only}")
endif()

set(trial ${PROJECT_BINARY_DIR}/kernels/trial)
file(WRITE ${trial}.cu "#include <cuda_fp16.h>\n__global__ void one(__half *x) { *x = 1.0f; }\n")
set(complaint "")
foreach(host IN LISTS hosts)
  execute_process(COMMAND ${FOVEAL_NVCC} -ccbin ${host} -std=c++17 -arch=sm_75 -cubin ${trial}.cu
    -o ${trial}.cubin RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(NOT failed)
    set(FOVEAL_NVCC_COMMAND ${FOVEAL_NVCC} -ccbin ${host})
    # Another toolkit at the same path must rebuild the kernels.
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/nvcc-version.txt CONTENT "${banner}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${FOVEAL_NVCC})
    return()
  elseif(NOT complaint)
    set(complaint " ${said}")
  endif()
endforeach()

list(GET hosts 0 host)
if(complaint MATCHES "gcc versions later than ([0-9]+)")
  message(FATAL_ERROR "${host} is too new for nvcc ${nvcc_release}, which takes GCC "
    "${CMAKE_MATCH_1} at most. Install g++-${CMAKE_MATCH_1} and set CUDAHOSTCXX=g++-${CMAKE_MATCH_1}, "
    "or install a newer CUDA toolkit, ${or_cpu_only}")
endif()
string(REPLACE "\n" "\n " complaint "${complaint}") # CMake leaves indented lines as they are
message(FATAL_ERROR "nvcc ${nvcc_release} (${FOVEAL_NVCC}) cannot compile a two-line kernel with "
  "${host}. Name another C++ compiler in CUDAHOSTCXX or another nvcc in FOVEAL_NVCC, "
  "${or_cpu_only} It said:\n${complaint}")
