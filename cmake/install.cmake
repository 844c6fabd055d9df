include(CMakePackageConfigHelpers)

# A search path that CMake is to rewrite on installation ends in an empty entry, which means the current folder.
# The program would then load any library that lies among a user's data.
set_target_properties(rpca-gpu rpca PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS rpca-gpu RUNTIME COMPONENT runtime)
install(TARGETS rpca EXPORT rpca
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  FILE_SET HEADERS COMPONENT development)

# The library's own needs are private, so its exported target is the whole package file.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rpca)
install(EXPORT rpca NAMESPACE rpca:: FILE rpcaConfig.cmake DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/rpcaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/rpcaConfigVersion.cmake DESTINATION ${package_folder} COMPONENT development)

set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/rpca-gpu)
install(FILES README.md LICENSE TYPE DOC COMPONENT manual)
install(DIRECTORY docs configs TYPE DOC COMPONENT manual)

# The copy of ezc3d that scripts/get-ezc3d fetched would go with the checkout.
if(EZC3D_LIBRARY STREQUAL "${PROJECT_SOURCE_DIR}/build/ezc3d/ezc3d/libezc3d.so")
  install(FILES ${EZC3D_LIBRARY} DESTINATION ${CMAKE_INSTALL_LIBDIR}/rpca COMPONENT runtime)
  install(FILES build/ezc3d/LICENSE DESTINATION ${CMAKE_INSTALL_LIBDIR}/rpca RENAME libezc3d.LICENSE COMPONENT runtime)
  file(CREATE_LINK ${EZC3D_LIBRARY} ${PROJECT_BINARY_DIR}/libezc3d.so SYMBOLIC)
  set_property(TARGET rpca-gpu APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${RPCA_BIN_TO_LIB}/rpca" "$ORIGIN")
  set_property(TARGET rpca APPEND PROPERTY INSTALL_RPATH "$ORIGIN/rpca" "$ORIGIN")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME rpca-gpu)
  set(CPACK_PACKAGE_CONTACT "The rpca-gpu developers")
  set(CPACK_PACKAGE_DESCRIPTION "The rpca-gpu program, and its C++ library with headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS opencv-data)
  include(CPack)
endif()
