set(CFGPROF_UNIT_DIR lib/systemd/system CACHE STRING "Where to install the systemd unit")

# The unit names the daemon by its full path, which `cmake --install --prefix` may still change.
set(unit ${CMAKE_CURRENT_BINARY_DIR}/cfgprofd.service)
install(CODE "
  set(CMAKE_INSTALL_FULL_BINDIR [[${CMAKE_INSTALL_BINDIR}]])
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/cfgprofd.service.in]] [[${unit}]] @ONLY)")
install(FILES ${unit} DESTINATION ${CFGPROF_UNIT_DIR})
