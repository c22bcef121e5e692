# Installs the shared libraries of a release beside its programs, and the licences of all that it holds.
set(carried lib/cfgprof)
foreach(name libcurl.so.4 libdebuginfod.so.1 libdw.so.1 libelf.so.1 libiberty.so libmicrohttpd.so.12 libnettle.so.8
             libpfm.so.4 libseccomp.so.2)
  file(REAL_PATH ${CFGPROF_CARRY}/lib/${name} file)
  install(FILES ${file} DESTINATION ${carried} RENAME ${name})
endforeach()
install(DIRECTORY ${CFGPROF_CARRY}/licences TYPE DOC)

foreach(program cfgprof cfgprofd)
  # The loader ignores $ORIGIN in a program that was given file capabilities.
  set_target_properties(${program} PROPERTIES BUILD_RPATH ${CFGPROF_CARRY}/lib
                                   INSTALL_RPATH "$ORIGIN/../${carried};/usr/${carried}")
  # RPATH, unlike RUNPATH, also finds what the libraries need, and comes before an LD_LIBRARY_PATH that is meant for
  # the command to be recorded.
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
  # The release's compiler, unlike a distribution's, adds none by itself.
  target_link_options(${program} PRIVATE LINKER:--build-id)
endforeach()
