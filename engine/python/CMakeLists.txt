# The Python package. In the build folder it is python/voxkiln, whose sources are links to these.
# In a wheel the whole installation lies inside the package, which is the prefix.
set(package ${PROJECT_BINARY_DIR}/python/voxkiln)
file(MAKE_DIRECTORY ${package})
file(GLOB python_sources CONFIGURE_DEPENDS voxkiln/*.py voxkiln/*.pyi voxkiln/py.typed)
foreach(source ${python_sources})
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

file(GLOB native_sources CONFIGURE_DEPENDS *.c)
add_library(native MODULE ${native_sources})
target_link_libraries(native PRIVATE engine)
target_include_directories(native PRIVATE ../embed)
target_include_directories(native SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(native PRIVATE Py_LIMITED_API=0x030A0000) # as wheel.py-api says
set_target_properties(native PROPERTIES PREFIX _ SUFFIX .abi3.so C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/../../lib")

file(GLOB_RECURSE declarations ${PROJECT_SOURCE_DIR}/lua/voxkiln/ops/*.lua
                               ${PROJECT_SOURCE_DIR}/lua/voxkiln/front/*.lua)
add_custom_command(OUTPUT ${package}/_operations.pyi VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env --unset=VOXKILN_PATH $<TARGET_FILE:voxkiln>
          run ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.lua ${package}/_operations.pyi
  DEPENDS voxkiln ${declarations})
add_custom_target(stub ALL DEPENDS ${package}/_operations.pyi)

if(SKBUILD)
  set_target_properties(native PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(TARGETS native LIBRARY DESTINATION .)
  install(FILES ${python_sources} ${package}/_operations.pyi DESTINATION .)
  install(FILES _voxkiln_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
  if(VOXKILN_LICENCES)
    install(DIRECTORY ${VOXKILN_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled)
  endif()
endif()
