add_library(rpca_settings INTERFACE)
target_include_directories(rpca_settings INTERFACE ${PROJECT_SOURCE_DIR}/include)
# The two -fno flags change no result, and let loops with comparisons and square roots vectorise.
target_compile_options(rpca_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${RPCA_WERROR}>>:-Werror>")

# Adds each subfolder of `parent` that has a CMakeLists.txt.
function(rpca_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Sets `result` to an include root that shows the current folder and no other. A target can then include
# only the modules that it links, which keeps dependencies pointing one way.
function(rpca_include_root name result)
  set(root ${PROJECT_BINARY_DIR}/headers/${name})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  set(${result} ${root} PARENT_SCOPE)
endfunction()

# Builds the current folder as the library rpca_<name>.
# rpca_module(<name> [PUBLIC <target>...] [PRIVATE <target>...])
function(rpca_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  rpca_include_root(${name} root)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  if(sources)
    add_library(rpca_${name} STATIC ${sources})
    target_include_directories(rpca_${name} PUBLIC ${root})
    target_link_libraries(rpca_${name} PUBLIC rpca_settings ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  else()
    add_library(rpca_${name} INTERFACE)
    target_include_directories(rpca_${name} INTERFACE ${root})
    target_link_libraries(rpca_${name} INTERFACE rpca_settings ${arg_PUBLIC})
  endif()
endfunction()

add_custom_target(rpca_modules)

# Builds a subfolder as librpca_<name>.so, which load_module() of rpca_loader finds at run time. It is built with
# the program and with the target that loads it, and is installed and packaged. It may include the current folder.
# rpca_on_demand(<name> FOLDER <subfolder> [LOADED_BY <target>] [PRIVATE <target>...])
function(rpca_on_demand name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER;LOADED_BY" "PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDER}/*.cpp ${arg_FOLDER}/*.cu)
  add_library(rpca_${name} MODULE ${sources})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  rpca_include_root(${folder} root)
  target_include_directories(rpca_${name} PRIVATE ${root})
  target_link_libraries(rpca_${name} PRIVATE rpca_settings ${arg_PRIVATE})
  target_link_options(rpca_${name} PRIVATE LINKER:--no-undefined)
  # As for the program: see install.cmake.
  set_target_properties(rpca_${name} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(rpca_modules rpca_${name})
  if(arg_LOADED_BY)
    add_dependencies(${arg_LOADED_BY} rpca_${name})
  endif()
  install(TARGETS rpca_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/rpca COMPONENT runtime)
endfunction()
