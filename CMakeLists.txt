cmake_minimum_required(VERSION 3.18)
project(voxkiln VERSION 0.1.0 LANGUAGES C)

option(VOXKILN_CUDA "Use the CUDA Toolkit's headers if they are found" ON)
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
list(FILTER sources EXCLUDE REGEX "/engine/cli/")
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
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib")
add_link_options(LINKER:--disable-new-dtags)

file(GLOB cli_sources CONFIGURE_DEPENDS engine/cli/*.c)
add_executable(voxkiln ${cli_sources})
target_link_libraries(voxkiln PRIVATE engine PkgConfig::EDIT)

if(VOXKILN_TESTS)
  pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*.c)
  add_executable(voxkiln-unit-tests ${test_sources})
  target_link_libraries(voxkiln-unit-tests PRIVATE engine PkgConfig::CHECK)
endif()

# The program in the build folder runs the checkout's Lua and templates, so edits need no build.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/voxkiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lua ${PROJECT_BINARY_DIR}/share/voxkiln/lua SYMBOLIC)
