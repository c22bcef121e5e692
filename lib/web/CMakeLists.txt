find_package(ZLIB REQUIRED)
cfgprof_layer(web USES output)
cfgprof_embed(cfgprof_web diff_css diff/diff.css)
target_link_libraries(cfgprof_web PRIVATE PkgConfig::NETTLE ZLIB::ZLIB)

# Embeds the files one after the other.
function(embed_joined function)
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${function}.joined)
  add_custom_command(OUTPUT ${joined} COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} > ${joined}
    DEPENDS ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  cfgprof_embed(cfgprof_web ${function} ${joined})
endfunction()

# embed_page(NAME FOLDER [SCRIPT...]): a page's scripts share one scope, and its main.js starts them.
function(embed_page name folder)
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${folder}/*.js)
  list(FILTER scripts EXCLUDE REGEX "/main\\.js$")
  embed_joined(${name}_js ${ARGN} ${scripts} ${folder}/main.js)
  embed_joined(${name}_css shared/theme.css ${folder}/${name}.css)
  cfgprof_embed(cfgprof_web ${name}_html ${folder}/${name}.html)
endfunction()

embed_page(explorer explorer/page shared/dom.js shared/lists.js shared/wording.js)
embed_page(dashboard dashboard/page shared/dom.js shared/lists.js shared/wording.js)
