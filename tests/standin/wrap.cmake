# Writes OUTPUT, a C++ file that holds the kernels of SOURCE and registers them by name. Macros may
# define kernels, so the names are read from the preprocessed text.
execute_process(
  COMMAND ${COMPILER} -x c++ -std=c++17 -E -P -D__global__=FV_KERNEL -include cuda_language.h
    -I${ROOT}/tests/standin/shim -I${ROOT}/src -I${ROOT}/include
    -MD -MF ${OUTPUT}.d -MT ${OUTPUT} ${SOURCE}
  OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

set(wrapper "#include \"cuda_language.h\"\n#include \"${SOURCE}\"\n")
string(REGEX MATCHALL "FV_KERNEL[ \n]+void[ \n]+[A-Za-z0-9_]+" kernels "${text}")
foreach(kernel IN LISTS kernels)
  string(REGEX MATCH "[A-Za-z0-9_]+$" name "${kernel}")
  string(APPEND wrapper "static standin_listing<${name}> listed_${name}(\"${name}\");\n")
endforeach()
if(text MATCHES "asm volatile")
  set(wrapper "/* Inline PTX cannot run here. */\n")
endif()
file(WRITE ${OUTPUT} "${wrapper}")
