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
set_target_properties(foveal_media PROPERTIES OUTPUT_NAME foveal-media)
