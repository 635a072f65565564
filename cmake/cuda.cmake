# Compiles each .cu file to a fatbin and embeds it. The build never looks at a GPU: the targets are
# those of ours that this nvcc lists, plus PTX for cards that do not exist yet.
# The environment gives the defaults, as that is how settings reach a build that pip starts.
set(FOVEAL_CUDA "$ENV{FOVEAL_CUDA}" CACHE STRING "Build the GPU kernels: AUTO (or empty), ON or OFF")
set(FOVEAL_CUDA_TARGETS "$ENV{FOVEAL_CUDA_TARGETS}" CACHE STRING
  "GPU targets such as 75;90, or 75-ptx for PTX alone; empty for all that nvcc knows")

string(TOUPPER "${FOVEAL_CUDA}" wanted)
if(NOT wanted MATCHES "^(AUTO|ON|1|YES|TRUE|OFF|0|NO|FALSE)?$")
  message(FATAL_ERROR "FOVEAL_CUDA is '${FOVEAL_CUDA}'. Set it to AUTO, ON or OFF.")
elseif(wanted STREQUAL "")
  set(wanted AUTO)
endif()
set(no_nvcc "built with FOVEAL_CUDA=OFF")
if(wanted)
  include(${CMAKE_CURRENT_LIST_DIR}/nvcc.cmake)
  if(NOT FOVEAL_NVCC_COMMAND AND NOT wanted STREQUAL "AUTO")
    message(FATAL_ERROR "FOVEAL_CUDA is ON but ${no_nvcc}. Put nvcc and g++ on PATH, or name them "
      "in FOVEAL_NVCC and CUDAHOSTCXX.")
  endif()
endif()

set(FOVEAL_CUDA_SUMMARY "none (${no_nvcc})")
set(FOVEAL_CUDA_DEFINITIONS FV_CUDA_TOOLKIT=0 FV_CUDA_OLDEST_TARGET=0)
if(FOVEAL_NVCC_COMMAND)
  execute_process(COMMAND ${FOVEAL_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  string(REPLACE "." " * 1000 + 10 * " toolkit ${nvcc_release})
  math(EXPR toolkit "${toolkit}")

  string(REGEX MATCHALL "[^;, ]+" targets "${FOVEAL_CUDA_TARGETS}")
  if(NOT targets)
    foreach(target 60 70 75 80 87 90 100 120)
      if(known MATCHES "sm_${target}\n" AND (NOT target EQUAL 87 OR CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64"))
        list(APPEND targets ${target})
      endif()
    endforeach()
    list(GET targets -1 newest)
    if(newest GREATER 90)
      set(newest 90) # the kernels use nothing newer, and its PTX serves every later card
    endif()
    list(APPEND targets ${newest}-ptx)
  endif()

  set(oldest 1000)
  foreach(target IN LISTS targets)
    string(REGEX MATCH "^[0-9]+" number ${target})
    if(NOT known MATCHES "sm_${number}\n")
      string(REGEX REPLACE "\n" " " known "${known}")
      message(FATAL_ERROR "nvcc ${nvcc_release} cannot build for '${target}'. It knows: ${known}")
    endif()
    if(target MATCHES "-ptx$")
      list(APPEND FOVEAL_GENCODE -gencode=arch=compute_${number},code=compute_${number})
    else()
      list(APPEND FOVEAL_GENCODE -gencode=arch=compute_${number},code=sm_${number})
    endif()
    if(number LESS oldest)
      set(oldest ${number})
    endif()
  endforeach()
  if(90 IN_LIST targets)
    set(FOVEAL_GENCODE_HOPPER -gencode=arch=compute_90a,code=sm_90a)
  endif()
  string(JOIN " " listed ${targets})
  set(FOVEAL_CUDA_SUMMARY "${listed} (nvcc ${nvcc_release})")
  set(FOVEAL_CUDA_DEFINITIONS FV_CUDA_TOOLKIT=${toolkit} FV_CUDA_OLDEST_TARGET=${oldest})
endif()
message(STATUS "foveal: GPU kernels: ${FOVEAL_CUDA_SUMMARY}")

option(FOVEAL_COMPRESS_KERNELS "Compress the GPU code; an archive does better on plain code" ON)

# Sets `result` to C files that define fv_module_NAME for each NAME.cu.
function(foveal_embed_kernels result)
  set(generated "")
  set(compression $<IF:$<BOOL:${FOVEAL_COMPRESS_KERNELS}>,-Xfatbin=-compress-all,--no-compress>)
  foreach(source IN LISTS ARGN)
    get_filename_component(name ${source} NAME_WE)
    set(fatbin ${PROJECT_BINARY_DIR}/kernels/${name}.fatbin)
    set(module ${PROJECT_BINARY_DIR}/kernels/${name}.c)
    set(gencode ${FOVEAL_GENCODE})
    if(name MATCHES "_sm90$")
      set(gencode ${FOVEAL_GENCODE_HOPPER})
    endif()
    set(embedded 0)
    if(gencode)
      set(embedded 1)
      # Relative, as nvcc leaves spaces in a rule's target unescaped.
      file(RELATIVE_PATH rule ${CMAKE_CURRENT_BINARY_DIR} ${fatbin})
      add_custom_command(OUTPUT ${fatbin}
        COMMAND ${FOVEAL_NVCC_COMMAND} -fatbin ${gencode} -std=c++17 -O3 ${compression}
          -Wno-deprecated-gpu-targets "$<$<BOOL:${FOVEAL_WERROR}>:-Werror=all-warnings>"
          -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/include
          -MD -MT ${rule} -MF ${fatbin}.d ${source} -o ${fatbin}
        DEPENDS ${source} ${PROJECT_BINARY_DIR}/nvcc-version.txt DEPFILE ${fatbin}.d
        COMMENT "Building GPU kernels ${name}.cu" COMMAND_EXPAND_LISTS VERBATIM)
      set_source_files_properties(${module} PROPERTIES OBJECT_DEPENDS ${fatbin})
    endif()
    configure_file(${PROJECT_SOURCE_DIR}/cmake/module.c.in ${module} @ONLY)
    list(APPEND generated ${module})
  endforeach()
  set(${result} ${generated} PARENT_SCOPE)
endfunction()
