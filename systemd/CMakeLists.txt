set(CFGPROF_UNIT_DIR lib/systemd/system CACHE STRING "Where to install the systemd unit")

# The unit names the daemon by its full path, which `cmake --install --prefix` may still change.
set(unit ${CMAKE_CURRENT_BINARY_DIR}/cfgprofd.service)
install(CODE "
  set(CMAKE_INSTALL_FULL_BINDIR [[${CMAKE_INSTALL_BINDIR}]])
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/cfgprofd.service.in]] [[${unit}]] @ONLY)")
install(FILES ${unit} DESTINATION ${CFGPROF_UNIT_DIR})
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME cfgprof.conf)
install(FILES network.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/cfgprof)  # minimal systems leave out share/doc

# Only an installation into /usr may write outside its prefix. It never replaces the operator's file.
install(FILES cfgprofd.toml TYPE DOC)
install(CODE "
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND NOT EXISTS \"\$ENV{DESTDIR}${CMAKE_INSTALL_SYSCONFDIR}/cfgprof/cfgprofd.toml\")
    file(INSTALL [[${CMAKE_CURRENT_SOURCE_DIR}/cfgprofd.toml]] DESTINATION ${CMAKE_INSTALL_SYSCONFDIR}/cfgprof)
  endif()")
