# Finds the libraries, and names all that are missing in one error, by their Debian packages.
find_package(PkgConfig REQUIRED)

# look_for(NAME MODULE PACKAGE...): the target PkgConfig::NAME, and NAME_MISSING.
macro(look_for name)
  set(pairs ${ARGN})
  set(modules "")
  set(${name}_MISSING "")
  while(pairs)
    list(POP_FRONT pairs module package)
    list(APPEND modules ${module})
    pkg_check_modules(ONE_${package} QUIET ${module})
    if(NOT ONE_${package}_FOUND)
      list(APPEND ${name}_MISSING ${package})
    endif()
  endwhile()
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${modules})
endmacro()

macro(note_unless found name package)
  if(NOT ${found})
    list(APPEND ${name}_MISSING ${package})
  endif()
endmacro()

look_for(LIBRARIES lua5.4 liblua5.4-dev libxxhash libxxhash-dev zlib zlib1g-dev
         libdeflate libdeflate-dev libisal libisal-dev libtiff-4 libtiff-dev libpng libpng-dev
         expat libexpat1-dev)
look_for(EDIT libedit libedit-dev)
find_package(BZip2)
note_unless(BZIP2_FOUND LIBRARIES libbz2-dev)
find_package(OpenMP)
note_unless(OpenMP_C_FOUND LIBRARIES libomp-dev)
find_path(NIFTI_HEADERS nifti2_io.h PATH_SUFFIXES nifti)
find_library(NIFTI nifti2)
note_unless(NIFTI_HEADERS LIBRARIES libnifti2-dev)
# Only its context switch is used, which the static library gives without C++'s runtime.
find_library(BOOST_CONTEXT libboost_context.a)
note_unless(BOOST_CONTEXT LIBRARIES libboost-context-dev)
set(missing ${LIBRARIES_MISSING} ${EDIT_MISSING})

if(VOXKILN_TESTS)
  look_for(CHECK check check)
  list(APPEND missing ${CHECK_MISSING})
endif()

look_for(HDF5 hdf5>=1.10.7 libhdf5-dev)
look_for(ZARR blosc>=1.16 libblosc-dev libzstd libzstd-dev jansson libjansson-dev)
look_for(ZIP libzip libzip-dev)
look_for(OLE libolecf libolecf-dev libbfio libbfio-dev) # its header includes that of libbfio
look_for(WEB libmicrohttpd>=0.9.71 libmicrohttpd-dev libturbojpeg libturbojpeg0-dev)
look_for(MPI ompi-c libopenmpi-dev)
# GDCM's own CMake files insist on programs and bindings that are packaged apart.
find_path(GDCM_HEADERS gdcmImageReader.h PATH_SUFFIXES gdcm-3.2 gdcm-3.0)
note_unless(GDCM_HEADERS DICOM libgdcm-dev)
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
note_unless(Python_Development.Module_FOUND PYTHON python3-dev)

# These parts are left out where their libraries are missing. But pip hides what a build says, so
# there a format is left out only on request.
foreach(part HDF5 DICOM ZARR ZIP OLE WEB MPI PYTHON)
  if(VOXKILN_${part} AND ${part}_MISSING AND SKBUILD AND NOT part STREQUAL MPI)
    list(APPEND missing ${${part}_MISSING})
  elseif(VOXKILN_${part} AND ${part}_MISSING)
    message(STATUS "Leaving out ${part}, for want of ${${part}_MISSING}")
    set(VOXKILN_${part} OFF)
  endif()
endforeach()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Voxkiln cannot be built without these libraries. On Debian or Ubuntu, run:\n"
                      "  sudo apt install ${missing}\n")
endif()

# Headers only: the driver and NVRTC are loaded when first needed. pip brings them in NVIDIA's wheels.
if(VOXKILN_CUDA)
  find_path(CUDA_HEADERS cudaTypedefs.h HINTS ENV CUDA_HOME /usr/local/cuda
            PATH_SUFFIXES include nvidia/cu13/include)
endif()
