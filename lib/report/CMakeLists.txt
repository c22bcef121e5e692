find_package(ZLIB REQUIRED)
cfgprof_layer(report USES model)
cfgprof_embed(cfgprof_report diff_css diff.css)
target_link_libraries(cfgprof_report PRIVATE PkgConfig::RapidJSON PkgConfig::NETTLE ZLIB::ZLIB)

# Embeds the files one after the other.
function(embed_joined function)
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${function}.joined)
  add_custom_command(OUTPUT ${joined} COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} > ${joined}
    DEPENDS ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  cfgprof_embed(cfgprof_report ${function} ${joined})
endfunction()

# embed_page(NAME FOLDER [SCRIPT...]): a page's scripts share one scope, and its main.js starts them.
function(embed_page name folder)
  file(GLOB scripts CONFIGURE_DEPENDS ${folder}/*.js)
  list(FILTER scripts EXCLUDE REGEX "/main\\.js$")
  embed_joined(${name}_js ${ARGN} ${scripts} ${folder}/main.js)
  embed_joined(${name}_css page/theme.css ${folder}/${name}.css)
  cfgprof_embed(cfgprof_report ${name}_html ${folder}/${name}.html)
endfunction()

embed_page(explorer page)
embed_page(dashboard dashboard page/dom.js page/lists.js page/wording.js)
