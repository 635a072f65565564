# A file's name says how it is compiled: *_avx2.c, *_avx512.c, *_neon.c, *.cu, and *_sm90.cu for
# Hopper alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE avx2_sources CONFIGURE_DEPENDS *_avx2.c)
file(GLOB_RECURSE avx512_sources CONFIGURE_DEPENDS *_avx512.c)
file(GLOB_RECURSE neon_sources CONFIGURE_DEPENDS *_neon.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS *.cu)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(cpu_kernels "portable avx2 avx512")
  set(avx2_flags -mavx2 -mfma -mf16c)
  if(FOVEAL_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Or at -O1 there is no vzeroupper, and the plain code that follows a kernel crawls.
    list(APPEND avx2_flags -fexpensive-optimizations)
  endif()
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
  set_source_files_properties(${avx512_sources} PROPERTIES
    COMPILE_OPTIONS "${avx2_flags};-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl")
  list(REMOVE_ITEM sources ${neon_sources})
  include(CheckCSourceCompiles)
  check_c_source_compiles([[
    int main(void) { __asm__("tilerelease"); return __builtin_cpu_supports("avx512bf16"); }
    ]] FOVEAL_COMPILES_BF16)
  if(FOVEAL_COMPILES_BF16)
    set_source_files_properties(device/context.c device/bf16.c ops/conv/amx/kernels.c
      ops/conv/amx/kernels_avx512.c
      ops/conv/dots/dots.c ops/conv/dots/dots_avx512.c PROPERTIES COMPILE_DEFINITIONS FV_HAS_BF16)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(cpu_kernels "portable neon")
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Or GCC moves loads far ahead of their use, and then has too few registers.
    set_source_files_properties(${neon_sources} PROPERTIES COMPILE_OPTIONS -fno-schedule-insns)
  endif()
  list(REMOVE_ITEM sources ${avx2_sources} ${avx512_sources})
else()
  set(cpu_kernels "portable")
  list(REMOVE_ITEM sources ${avx2_sources} ${avx512_sources} ${neon_sources})
endif()

set_source_files_properties(core/version.c PROPERTIES COMPILE_DEFINITIONS
  "FV_BUILD_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}\";FV_BUILD_CPU_KERNELS=\"${cpu_kernels}\";FV_BUILD_GPU_KERNELS=\"${FOVEAL_CUDA_SUMMARY}\"")
set_source_files_properties(device/cuda/driver.c PROPERTIES
  COMPILE_DEFINITIONS "${FOVEAL_CUDA_DEFINITIONS}")
foveal_embed_kernels(module_sources ${kernel_sources})

# A wheel has room for one copy of the GPU code, so there the program borrows the library's.
if(SKBUILD)
  set_source_files_properties(${module_sources} PROPERTIES COMPILE_OPTIONS -fvisibility=default
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR})
  set(lent_sources ${module_sources})
  set(module_sources "")
endif()

find_package(Threads REQUIRED)

# The program and the tests link the objects, to reach internal functions.
add_library(foveal_objects OBJECT ${sources} ${module_sources})
target_include_directories(foveal_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(foveal_objects PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

add_library(foveal SHARED $<TARGET_OBJECTS:foveal_objects> ${lent_sources})
target_include_directories(foveal PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(foveal PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})

# The static library is one object whose hidden names are made local, so that they cannot clash with
# a program's own.
set(merged ${CMAKE_CURRENT_BINARY_DIR}/foveal.o)
add_custom_command(OUTPUT ${merged}
  COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:foveal_objects> -o ${merged}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  DEPENDS foveal_objects $<TARGET_OBJECTS:foveal_objects> COMMAND_EXPAND_LISTS VERBATIM)
add_library(foveal_static STATIC ${merged})
target_link_libraries(foveal_static INTERFACE -pthread m ${CMAKE_DL_LIBS})
set_target_properties(foveal_static PROPERTIES OUTPUT_NAME foveal LINKER_LANGUAGE C)
