# Manual pages and completions come from the programs' own definitions of their options, so they cannot go stale.
set(folder ${CMAKE_CURRENT_BINARY_DIR})
file(MAKE_DIRECTORY ${folder}/bash ${folder}/zsh)
foreach(page cfgprof.1 cfgprofd.8)
  string(REGEX MATCH "(.*)\\.(.)" _ ${page})
  set(program ${CMAKE_MATCH_1})
  add_custom_command(OUTPUT ${page}.gz bash/${program} zsh/_${program}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}> "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}"
            -DPAGE=${page} -DVERSION=${PROJECT_VERSION}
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
install(DIRECTORY kubernetes DESTINATION ${CMAKE_INSTALL_DATADIR}/cfgprof OPTIONAL)

set(CFGPROF_CARRY "" CACHE PATH "For a release: the folder of scripts/release/libraries, whose shared files it carries")
if(CFGPROF_CARRY)
  include(Carried.cmake)
endif()
