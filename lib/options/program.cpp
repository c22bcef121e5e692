#include "options/program.h"

#include <csignal>
#include <new>

#include "base/log.h"

namespace cfgprof {
namespace {

/// Turns a write past the file size limit into a reportable error. It uses an empty handler because a recorded command
/// would inherit SIG_IGN.
void survive_file_size_limit() {
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace

int run_main(int argc, char** argv, const std::string& name, const std::string& description,
             const std::function<void(Command&)>& define) {
  start_log(name);
  survive_file_size_limit();
  try {
    Command program(name, description);
    define(program);
    return program.run(argc, argv);
  } catch (const std::bad_alloc&) {
    log_error("out of memory; select less with --binary, --since or --function, or raise the memory limit");
    return kExitFailure;
  }
}

}  // namespace cfgprof
