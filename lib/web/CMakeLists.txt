find_package(ZLIB REQUIRED)
find_program(ESBUILD esbuild REQUIRED)
cfgprof_layer(web USES output)
cfgprof_optimise_for_size(cfgprof_web)
target_link_libraries(cfgprof_web PRIVATE PkgConfig::NETTLE ZLIB::ZLIB)

# esbuild writes no dependency file, so each bundle depends on every module. Bundling takes milliseconds.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS *.js *.css)

# embed_bundle(FUNCTION ENTRY): embeds a script or a style sheet together with all that it imports.
function(embed_bundle function entry)
  cmake_path(GET entry EXTENSION extension)
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/${function}${extension})
  add_custom_command(OUTPUT ${bundle}
    COMMAND ${ESBUILD} ${entry} --bundle --format=esm --charset=utf8 --log-level=warning --outfile=${bundle}
    DEPENDS ${modules} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  cfgprof_embed(cfgprof_web ${function} ${bundle})
endfunction()

foreach(page explorer dashboard diff)
  embed_bundle(${page}_js ${page}/page/main.js)
  embed_bundle(${page}_css ${page}/page/${page}.css)
endforeach()
foreach(page explorer dashboard)
  cfgprof_embed(cfgprof_web ${page}_html ${page}/page/${page}.html)
endforeach()
