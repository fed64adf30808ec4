cmake_minimum_required(VERSION 3.18)
project(voxkiln VERSION 0.1.0 LANGUAGES C)

option(VOXKILN_CUDA "Use the CUDA Toolkit's headers if they are found" ON)
option(VOXKILN_HDF5 "Build the HDF5 module if the library is found" ON)
option(VOXKILN_DICOM "Build the DICOM module if GDCM is found" ON)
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

find_package(BZip2 REQUIRED)
find_package(OpenMP REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET lua5.4 libxxhash zlib libtiff-4 libpng expat)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
find_path(NIFTI_HEADERS nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI nifti2 REQUIRED)
# Only its context switch is used, which the static library gives without C++'s runtime.
find_library(BOOST_CONTEXT libboost_context.a REQUIRED)

# Headers only: the driver and NVRTC are loaded when first needed.
if(VOXKILN_CUDA)
  find_path(CUDA_HEADERS cudaTypedefs.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/*.c)
list(FILTER sources EXCLUDE REGEX "/engine/(cli|modules)/")
if(VOXKILN_CUDA AND CUDA_HEADERS)
  list(FILTER sources EXCLUDE REGEX "/engine/device/cuda/absent.c$")
else()
  message(STATUS "No CUDA Toolkit: this build will run on the CPU only")
  list(FILTER sources EXCLUDE REGEX "/engine/device/cuda/")
  list(APPEND sources engine/device/cuda/absent.c)
endif()

add_library(engine STATIC ${sources})
target_include_directories(engine PUBLIC engine)
target_include_directories(engine SYSTEM PRIVATE ${NIFTI_HEADERS})
# -iquote, because the prelude has a cuda.h of its own.
target_compile_options(engine PUBLIC -iquote${PROJECT_SOURCE_DIR}/templates/prelude)
if(VOXKILN_CUDA AND CUDA_HEADERS)
  target_include_directories(engine SYSTEM PRIVATE ${CUDA_HEADERS})
endif()
target_compile_definitions(engine PUBLIC _GNU_SOURCE VK_VERSION="${PROJECT_VERSION}")
target_link_libraries(engine PUBLIC PkgConfig::LIBRARIES OpenMP::OpenMP_C ${BOOST_CONTEXT}
                                    BZip2::BZip2 ${NIFTI} ${CMAKE_DL_LIBS} m)

# A package keeps its libraries in lib/. RPATH, unlike RUNPATH, serves their dependencies too.
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib" "$ORIGIN/lib")
add_link_options(LINKER:--disable-new-dtags)

file(GLOB cli_sources CONFIGURE_DEPENDS engine/cli/*.c)
add_executable(voxkiln ${cli_sources})
target_link_libraries(voxkiln PRIVATE engine PkgConfig::EDIT)

# Heavy libraries are Lua modules in lib/, loaded on first use. They call back into the program.
set_target_properties(voxkiln PROPERTIES ENABLE_EXPORTS ON)
function(add_module name)
  file(GLOB module_sources CONFIGURE_DEPENDS engine/modules/${name}/*.c*)
  add_library(${name} MODULE ${module_sources})
  set_target_properties(${name} PROPERTIES PREFIX voxkiln- LIBRARY_OUTPUT_DIRECTORY lib)
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:engine,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE PkgConfig::LIBRARIES ${ARGN})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete) # their handlers outlive Lua
endfunction()

pkg_check_modules(HDF5 IMPORTED_TARGET hdf5>=1.10.7)
if(VOXKILN_HDF5 AND HDF5_FOUND)
  add_module(hdf5 PkgConfig::HDF5)
else()
  message(STATUS "No HDF5: this build will not read or write it")
endif()

# GDCM's own CMake files insist on programs and bindings that are packaged apart.
find_path(GDCM_HEADERS gdcmImageReader.h PATH_SUFFIXES gdcm-3.2 gdcm-3.0)
if(VOXKILN_DICOM AND GDCM_HEADERS)
  enable_language(CXX)
  add_module(dicom gdcmMSFF gdcmDSED gdcmDICT gdcmCommon)
  target_include_directories(dicom SYSTEM PRIVATE ${GDCM_HEADERS})
  target_compile_features(dicom PRIVATE cxx_std_17)
else()
  message(STATUS "No GDCM: this build will not read DICOM")
endif()

pkg_check_modules(MPI IMPORTED_TARGET ompi-c)
file(GLOB mpi_sources CONFIGURE_DEPENDS engine/modules/mpi/*.c)
if(VOXKILN_MPI AND MPI_FOUND AND mpi_sources)
  add_module(mpi PkgConfig::MPI)
else()
  message(STATUS "No Open MPI: this build will not share a job between processes")
endif()

if(VOXKILN_TESTS)
  pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*.c)
  add_executable(voxkiln-unit-tests ${test_sources})
  target_link_libraries(voxkiln-unit-tests PRIVATE engine PkgConfig::CHECK)
endif()

# The program in the build folder runs the checkout's Lua and templates, so edits need no build.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/voxkiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lua ${PROJECT_BINARY_DIR}/share/voxkiln/lua SYMBOLIC)
