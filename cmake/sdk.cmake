# What `cmake --install` gives. No installed file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(shared_libraries foveal)
set(pc_files foveal.pc)
if(TARGET foveal_media)
  list(APPEND shared_libraries foveal_media)
  list(APPEND pc_files foveal-media.pc)
  set_target_properties(foveal_media PROPERTIES EXPORT_NAME media INSTALL_RPATH $ORIGIN)
  install(TARGETS foveal_program)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/openpose.bin
    ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/calibration.bin TYPE BIN)
else()
  set(without_media PATTERN media.h EXCLUDE)
endif()

set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
foreach(library IN LISTS shared_libraries)
  target_link_options(${library} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports} VERSION ${PROJECT_VERSION}
    SOVERSION ${FOVEAL_ABI_VERSION})
endforeach()
set_target_properties(foveal_static PROPERTIES EXPORT_NAME static)

install(TARGETS ${shared_libraries} foveal_static EXPORT foveal-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/foveal TYPE INCLUDE ${without_media})
install(FILES LICENSE NOTICE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/foveal)
write_basic_package_version_file(foveal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT foveal-targets NAMESPACE foveal:: DESTINATION ${package_folder})
install(FILES cmake/foveal-config.cmake ${PROJECT_BINARY_DIR}/foveal-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(file IN LISTS pc_files)
  configure_file(cmake/${file}.in ${file} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
