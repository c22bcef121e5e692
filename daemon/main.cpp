#include <sys/stat.h>

#include <memory>

#include "common/collect_options.h"
#include "common/program.h"
#include "common/time_values.h"
#include "service.h"

namespace cfgprof {
namespace {

struct Arguments {
  std::string database;
  CollectOptions collect;
};

Result<Nanoseconds> parse_flush_interval(std::string_view text) {
  ASSIGN_OR_RETURN(const Nanoseconds interval, parse_duration(text));
  if (interval < std::chrono::milliseconds(100) || interval > std::chrono::hours(1)) {
    return fail("the interval must be from 100ms to 1h");
  }
  return interval;
}

Result<int> run(const Arguments& arguments) {
  // The database holds other users' programs, and what they ran.
  ::umask(::umask(0) | S_IWGRP | S_IRWXO);
  RETURN_IF_ERROR(run_service(arguments.database, [&] { return Settings{arguments.collect}; }));
  return 0;
}

void define(Command& daemon) {
  const auto arguments = std::make_shared<Arguments>();
  add_collect_options(daemon, arguments->database, arguments->collect);
  daemon.option({"--flush-interval", "TIME", "How often samples are written [10s]"}, arguments->collect.flush_interval,
                parse_flush_interval);
  daemon.on_run([arguments] { return run(*arguments); });
}

}  // namespace
}  // namespace cfgprof

int main(int argc, char** argv) {
  return cfgprof::run_main(
      argc, argv, "cfgprofd",
      "Samples branches until it is stopped: of the whole machine, unless given --pid or --cgroup.", cfgprof::define);
}
