# A script: writes PROGRAM's manual page, PAGE.gz, and its completions into the current folder.
cmake_minimum_required(VERSION 3.25)
cmake_path(GET PROGRAM FILENAME name)

function(generate form)
  execute_process(COMMAND ${EMULATOR} ${PROGRAM} --internal-reference=${form} ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
  return(PROPAGATE SECTIONS)
endfunction()

generate(bash OUTPUT_FILE bash/${name})
generate(zsh OUTPUT_FILE zsh/_${name})
generate(man OUTPUT_VARIABLE SECTIONS OUTPUT_STRIP_TRAILING_WHITESPACE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/${PAGE}.in ${PAGE} @ONLY)
execute_process(COMMAND gzip --best --no-name --force ${PAGE} COMMAND_ERROR_IS_FATAL ANY)
