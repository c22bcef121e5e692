find_package(ZLIB REQUIRED)
cfgprof_layer(report USES model)
cfgprof_embed(cfgprof_report diff_css diff.css)
target_link_libraries(cfgprof_report PRIVATE PkgConfig::RapidJSON PkgConfig::NETTLE ZLIB::ZLIB)

# The scripts share one scope, and main.js starts them.
file(GLOB scripts CONFIGURE_DEPENDS page/*.js)
list(FILTER scripts EXCLUDE REGEX "/main\\.js$")
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/explorer.js)
add_custom_command(OUTPUT ${bundle} COMMAND ${CMAKE_COMMAND} -E cat ${scripts} page/main.js > ${bundle}
  DEPENDS ${scripts} page/main.js WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
cfgprof_embed(cfgprof_report explorer_js ${bundle})
cfgprof_embed(cfgprof_report explorer_css page/explorer.css)
cfgprof_embed(cfgprof_report explorer_html page/explorer.html)
