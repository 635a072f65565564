# Finds what libfoveal-media and the program need, as the targets PkgConfig::media_libraries and
# PkgConfig::doctor_libraries. Without them, FOVEAL_PROGRAM_REMEDY says how to get them.
set(FOVEAL_PROGRAM_REMEDY "Leave out FOVEAL_PROGRAM=OFF.")
if(NOT FOVEAL_PROGRAM)
  return()
endif()

# Each library's pkg-config name, and the packages that have it.
set(media_modules libjpeg libpng libexif cairo jansson libcurl libcrypto zlib yaml-0.1 expat)
set(doctor_modules libpcre2-8 libelf)
set(modules ${media_modules} ${doctor_modules})
set(debs libjpeg-dev libpng-dev libexif-dev libcairo2-dev libjansson-dev libcurl4-openssl-dev
  libssl-dev zlib1g-dev libyaml-dev libexpat1-dev libpcre2-dev libelf-dev)
set(rpms libjpeg-turbo-devel libpng-devel libexif-devel cairo-devel jansson-devel libcurl-devel
  openssl-devel zlib-devel libyaml-devel expat-devel pcre2-devel elfutils-libelf-devel)

set(missing_debs "")
set(missing_rpms "")
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  set(missing_debs " pkg-config")
  set(missing_rpms " pkgconf-pkg-config")
endif()
foreach(module deb rpm IN ZIP_LISTS modules debs rpms)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(media_${module} QUIET ${module})
  endif()
  if(NOT media_${module}_FOUND)
    string(APPEND missing_debs " ${deb}")
    string(APPEND missing_rpms " ${rpm}")
  endif()
endforeach()
if(NOT missing_debs)
  pkg_check_modules(media_libraries REQUIRED IMPORTED_TARGET GLOBAL ${media_modules})
  pkg_check_modules(doctor_libraries REQUIRED IMPORTED_TARGET GLOBAL ${doctor_modules} jansson zlib)
  return()
endif()

string(CONCAT FOVEAL_PROGRAM_REMEDY "Add these packages:\n"
  "  Debian, Ubuntu:  sudo apt install${missing_debs}\n"
  "  Fedora, RHEL:    sudo dnf install${missing_rpms}")
if(NOT FOVEAL_PROGRAM STREQUAL "AUTO")
  message(FATAL_ERROR "libfoveal-media and the program lack libraries. ${FOVEAL_PROGRAM_REMEDY}\n"
    "To build libfoveal alone, pass -DFOVEAL_PROGRAM=OFF.")
endif()
message(STATUS "foveal: the program is left out, for lack of libraries. ${FOVEAL_PROGRAM_REMEDY}")
