find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  message(FATAL_ERROR "pkg-config is missing. On Debian or Ubuntu: sudo apt install pkg-config")
endif()

# Each library's pkg-config name, and the Debian package that has it.
set(modules libjpeg libpng libexif cairo jansson libcurl libcrypto)
set(packages libjpeg-dev libpng-dev libexif-dev libcairo2-dev libjansson-dev libcurl4-openssl-dev
  libssl-dev)
foreach(module package IN ZIP_LISTS modules packages)
  pkg_check_modules(media_${module} QUIET ${module})
  if(NOT media_${module}_FOUND)
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "libfoveal-media and the program lack libraries. On Debian or Ubuntu:\n"
    "  sudo apt install${missing}\n"
    "To build libfoveal alone, pass -DFOVEAL_PROGRAM=OFF.")
endif()
pkg_check_modules(media_libraries REQUIRED IMPORTED_TARGET GLOBAL ${modules})

# The list of models is built in, as the bytes of an array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/models.json)
file(READ store/models.json model_list HEX)
string(REGEX REPLACE "(..)" "0x\\1," model_list "${model_list}")
file(CONFIGURE OUTPUT models.json.inc CONTENT "${model_list}\n")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# The program and the tests link these objects, and foveal_objects beside them.
add_library(foveal_media_objects OBJECT ${sources})
target_include_directories(foveal_media_objects PUBLIC ${PROJECT_SOURCE_DIR}
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(foveal_media_objects PUBLIC foveal_objects PkgConfig::media_libraries)

# The shared library calls libfoveal's public functions, and takes private copies of the few hidden
# helpers that it needs from an archive.
add_library(foveal_internals STATIC $<TARGET_OBJECTS:foveal_objects>)
add_library(foveal_media SHARED $<TARGET_OBJECTS:foveal_media_objects>)
target_link_libraries(foveal_media PUBLIC foveal PRIVATE foveal_internals PkgConfig::media_libraries m)
target_link_options(foveal_media PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(foveal_media PROPERTIES OUTPUT_NAME foveal-media VERSION ${PROJECT_VERSION}
  SOVERSION ${FOVEAL_ABI_VERSION})
