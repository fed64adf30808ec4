cmake_minimum_required(VERSION 3.18)
project(voxkiln VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "3D image processing on the GPU, with CUDA templates and Lua workflows")
set(abi_version 0) # rises only when programs that use voxkiln.h must be rebuilt

option(VOXKILN_CUDA "Use the CUDA Toolkit's headers if they are found" ON)
option(VOXKILN_HDF5 "Build the HDF5 module if the library is found" ON)
option(VOXKILN_DICOM "Build the DICOM module if GDCM is found" ON)
option(VOXKILN_ZARR "Build the Zarr module if Blosc, zstd and Jansson are found" ON)
option(VOXKILN_ZIP "Build the module that 3MF needs if libzip is found" ON)
option(VOXKILN_OLE "Build the module that Zeiss's files need if libolecf is found" ON)
option(VOXKILN_WEB "Build the viewer's module if libmicrohttpd and libturbojpeg are found" ON)
option(VOXKILN_PYTHON "Build the Python package if Python's headers are found" ON)
option(VOXKILN_MPI "Build the MPI module if Open MPI is found" ON)
option(VOXKILN_SANITIZE "Build the engine and its CPU kernels with AddressSanitizer and UBSan" OFF)
option(VOXKILN_WERROR "Treat warnings as errors" OFF)
option(VOXKILN_TESTS "Build the engine's unit tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-unused-parameter
                    -Wno-missing-field-initializers $<$<BOOL:${VOXKILN_WERROR}>:-Werror>)
if(VOXKILN_SANITIZE)
  add_compile_options(-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(engine/libraries.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/*.c)
list(FILTER sources EXCLUDE REGEX "/engine/(cli|modules|python)/")
if(VOXKILN_CUDA AND CUDA_HEADERS)
  list(FILTER sources EXCLUDE REGEX "/engine/device/cuda/absent.c$")
else()
  message(STATUS "No CUDA Toolkit: this build will run on the CPU only")
  list(FILTER sources EXCLUDE REGEX "/engine/device/cuda/")
  list(APPEND sources engine/device/cuda/absent.c)
endif()

# Each part finds the others by a relative path, so an installation can be moved.
include(GNUInstallDirs)
set(data_folder ${CMAKE_INSTALL_DATADIR}/voxkiln)
file(RELATIVE_PATH program_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH libraries_to_data ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(RELATIVE_PATH libraries_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}
                                        ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY lib)
set(CMAKE_INSTALL_RPATH "$ORIGIN")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON) # else CMake pads the path with entries that mean "here"
# RPATH, unlike RUNPATH, also serves the dependencies of the libraries that an archive bundles.
add_link_options(LINKER:--disable-new-dtags LINKER:--as-needed)

# What all of our own C is compiled with.
add_library(internals INTERFACE)
target_include_directories(internals INTERFACE engine)
# -iquote, because the prelude has a cuda.h of its own.
target_compile_options(internals INTERFACE -iquote${PROJECT_SOURCE_DIR}/templates/prelude)
target_compile_definitions(internals INTERFACE _GNU_SOURCE VK_VERSION="${PROJECT_VERSION}")
target_link_libraries(internals INTERFACE PkgConfig::LIBRARIES ${CMAKE_DL_LIBS} m resolv)

add_library(engine SHARED ${sources})
set(exports ${PROJECT_SOURCE_DIR}/engine/embed/exports.map)
set_target_properties(engine PROPERTIES OUTPUT_NAME voxkiln EXPORT_NAME voxkiln
                      SOVERSION ${abi_version} LINK_DEPENDS ${exports})
if(SKBUILD) # a wheel cannot hold links
  set(links NAMELINK_SKIP)
else()
  set_target_properties(engine PROPERTIES VERSION ${PROJECT_VERSION})
endif()
target_include_directories(engine SYSTEM PRIVATE ${NIFTI_HEADERS})
if(VOXKILN_CUDA AND CUDA_HEADERS)
  target_include_directories(engine SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
target_compile_definitions(engine PRIVATE VK_LIBRARIES_TO_DATA="${libraries_to_data}/voxkiln")
target_compile_options(engine PRIVATE -fno-semantic-interposition)
target_link_libraries(engine PRIVATE internals OpenMP::OpenMP_C ${BOOST_CONTEXT} BZip2::BZip2
                                     ${NIFTI})
# It is never unloaded, because OpenMP's threads outlive a Lua state.
target_link_options(engine PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions
                                   LINKER:-z,nodelete)

function(add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE engine internals)
  # The first is for the build folder.
  set_target_properties(${name} PROPERTIES
                        INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/${program_to_libraries}")
endfunction()

file(GLOB cli_sources CONFIGURE_DEPENDS engine/cli/*.c)
add_program(voxkiln ${cli_sources})
target_link_libraries(voxkiln PRIVATE PkgConfig::EDIT)

# For `require "voxkiln"` in a stock interpreter, whose own Lua then takes the place of liblua.
add_library(lua_module MODULE engine/modules/lua/module.c)
target_link_libraries(lua_module PRIVATE engine internals)
set_target_properties(lua_module PROPERTIES PREFIX "" OUTPUT_NAME voxkiln
                      LIBRARY_OUTPUT_DIRECTORY lib/lua/5.4 INSTALL_RPATH "$ORIGIN/../..")

# Heavy libraries are Lua modules beside the engine, loaded on first use.
function(add_module name)
  file(GLOB module_sources CONFIGURE_DEPENDS engine/modules/${name}/*.c)
  add_library(${name} MODULE ${module_sources})
  set_target_properties(${name} PROPERTIES PREFIX voxkiln-)
  target_link_libraries(${name} PRIVATE engine internals ${ARGN})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete) # their handlers outlive Lua
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

if(VOXKILN_HDF5)
  add_module(hdf5 PkgConfig::HDF5)
endif()

if(VOXKILN_ZARR)
  add_module(zarr PkgConfig::ZARR BZip2::BZip2)
endif()

if(VOXKILN_ZIP)
  add_module(zip PkgConfig::ZIP)
endif()

if(VOXKILN_OLE)
  add_module(ole PkgConfig::OLE)
endif()

if(VOXKILN_WEB)
  add_module(web PkgConfig::WEB)
endif()

if(VOXKILN_DICOM)
  enable_language(CXX)
  add_module(dicom)
  file(GLOB gdcm_sources CONFIGURE_DEPENDS engine/modules/dicom/gdcm/*.cpp)
  add_executable(voxkiln-gdcm ${gdcm_sources})
  set_target_properties(voxkiln-gdcm PROPERTIES RUNTIME_OUTPUT_DIRECTORY lib)
  target_link_libraries(voxkiln-gdcm PRIVATE gdcmMSFF gdcmDSED gdcmDICT gdcmCommon pthread)
  target_include_directories(voxkiln-gdcm SYSTEM PRIVATE ${GDCM_HEADERS})
  target_compile_features(voxkiln-gdcm PRIVATE cxx_std_17)
  install(TARGETS voxkiln-gdcm RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(VOXKILN_MPI)
  add_module(mpi PkgConfig::MPI)
  # The library must be the one that goes with the launcher, wherever the job runs.
  set_target_properties(mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
endif()

# What a package bundles in the place of libjbig.
add_library(no_jbig SHARED engine/modules/no_jbig/module.c)
set_target_properties(no_jbig PROPERTIES OUTPUT_NAME jbig SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY stand-ins)

if(VOXKILN_PYTHON AND NOT VOXKILN_SANITIZE)
  add_subdirectory(engine/python)
endif()

if(VOXKILN_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*.c)
  add_program(voxkiln-unit-tests ${test_sources})
  target_link_libraries(voxkiln-unit-tests PRIVATE PkgConfig::CHECK OpenMP::OpenMP_C)
  set(only_on_request COMPONENT tests EXCLUDE_FROM_ALL)
  install(TARGETS voxkiln-unit-tests RUNTIME ${only_on_request})
  install(DIRECTORY tests DESTINATION . USE_SOURCE_PERMISSIONS ${only_on_request}
          PATTERN __pycache__ EXCLUDE)

  # Built here so that it meets the warnings and the linter. The tests build it as a user would.
  add_program(embed-example examples/embed.c)
  target_include_directories(embed-example PRIVATE engine/embed)
  if(TARGET hdf5)
    add_executable(make-hdf5 EXCLUDE_FROM_ALL tests/io/fixtures/make_hdf5.c)
    target_link_libraries(make-hdf5 PRIVATE PkgConfig::HDF5)
    add_executable(test-host EXCLUDE_FROM_ALL tests/install/host.c)
    target_include_directories(test-host PRIVATE engine/embed)
    target_link_libraries(test-host PRIVATE engine PkgConfig::HDF5 PkgConfig::LIBRARIES)
  endif()
endif()

# The program in the build folder runs the checkout's Lua and templates, so edits need no build.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/voxkiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lua ${PROJECT_BINARY_DIR}/share/voxkiln/lua SYMBOLIC)

# The usual kernels for this machine's GPU, or else its CPU, so that a first run need not wait.
set(shipped_kernels ${PROJECT_BINARY_DIR}/lib/voxkiln-kernels)
if(VOXKILN_KERNELS) # a cache to ship in their place
  set(shipped_kernels ${VOXKILN_KERNELS})
elseif(SKBUILD)
  set(by_default ALL)
endif()
add_custom_target(kernels ${by_default} VERBATIM USES_TERMINAL
  COMMAND ${CMAKE_COMMAND} -E env VOXKILN_CACHE=${shipped_kernels} VOXKILN_CACHE_SIZE=64M
          $<TARGET_FILE:voxkiln> precompile --usual --arch here)

# Installation ------------------------------------------------------------------------------------

install(TARGETS voxkiln)
install(TARGETS engine EXPORT voxkiln LIBRARY ${links}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS lua_module LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/5.4)
install(DIRECTORY ${shipped_kernels}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/voxkiln-kernels OPTIONAL)
install(FILES engine/embed/voxkiln.h TYPE INCLUDE)
install(DIRECTORY lua templates examples docs/annotations DESTINATION ${data_folder})
install(FILES docs/voxkiln.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES lua/voxkiln/front/cli/shells/bash RENAME voxkiln
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES lua/voxkiln/front/cli/shells/zsh RENAME _voxkiln
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES lua/voxkiln/front/cli/shells/fish RENAME voxkiln.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.png
        REGEX "/(annotations|generate)$" EXCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/voxkiln)
write_basic_package_version_file(voxkiln-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(engine/embed/voxkiln.pc.in voxkiln.pc @ONLY)
install(EXPORT voxkiln NAMESPACE voxkiln:: FILE voxkiln-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/voxkiln-config-version.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/voxkiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
