# Gives foveal::foveal, foveal::static and, as the component `media`, foveal::media.
include("${CMAKE_CURRENT_LIST_DIR}/foveal-targets.cmake")

foreach(_foveal_component IN LISTS foveal_FIND_COMPONENTS)
  if(TARGET foveal::${_foveal_component})
    set(foveal_${_foveal_component}_FOUND TRUE)
  elseif(foveal_FIND_REQUIRED_${_foveal_component})
    set(foveal_FOUND FALSE)
    set(foveal_NOT_FOUND_MESSAGE "This foveal has no component '${_foveal_component}'. \
There is one, media, in a build with FOVEAL_PROGRAM=ON.")
  endif()
endforeach()
