# Manual pages and completions come from the programs' own definitions of their options, so they cannot go stale.
set(folder ${CMAKE_CURRENT_BINARY_DIR})
file(MAKE_DIRECTORY ${folder}/bash ${folder}/zsh)
foreach(page cfgprof.1 cfgprofd.8)
  string(REGEX MATCH "(.*)\\.(.)" _ ${page})
  set(program ${CMAKE_MATCH_1})
  add_custom_command(OUTPUT ${page}.gz bash/${program} zsh/_${program}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> -DPAGE=${page} -DVERSION=${PROJECT_VERSION}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/Reference.cmake
    DEPENDS ${program} ${page}.in Reference.cmake VERBATIM)
  install(FILES ${folder}/${page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man${CMAKE_MATCH_2})
  install(FILES ${folder}/bash/${program} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${folder}/zsh/_${program} DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endforeach()
add_custom_target(reference ALL DEPENDS cfgprof.1.gz cfgprofd.8.gz)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)  # as in the checkout, so that links hold
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The cfgprof project")
set(CPACK_PACKAGE_DESCRIPTION
  "cfgprofd samples unmodified programs all day at a small cost.\ncfgprof shows which paths they took.")
set(CPACK_STRIP_FILES ON)
# The install scripts must see the real prefix, since the unit names it.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The symbols that are used would allow an SQLite that is too old for the schema.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libcurl4, libmicrohttpd12, libpfm4, libsqlite3-0 (>= 3.38), procps, systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "graphviz, libdebuginfod1")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA CONFIGURE_DEPENDS debian/*)
include(CPack)
