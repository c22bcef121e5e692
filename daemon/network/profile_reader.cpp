#include "daemon/network/profile_reader.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/confinement/confinement.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/process/confinement.h"
#include "base/process/subprocess.h"
#include "daemon/network/metrics.h"
#include "daemon/network/privileges.h"
#include "options/values.h"
#include "output/formats/pprof.h"
#include "query/summary/ranking.h"
#include "query/summary/time_profile.h"

namespace cfgprof {
namespace {

constexpr std::chrono::seconds kTimeLimit{20};
constexpr std::size_t kHotFunctions = 20;

void limit_readers_memory() {
#ifndef CFGPROF_SANITIZED  // sanitizers reserve terabytes
  const rlimit memory{kConfinedMemoryBytes, kConfinedMemoryBytes};
  ::setrlimit(RLIMIT_DATA, &memory);  // refused only if the limit is lower already
#endif
}

Result<std::string> produce(std::span<char* const> arguments) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (arguments.size() != 3) return fail("{} is for cfgprofd to run", kProfileReader);
  RETURN_IF_ERROR(become_unprivileged(kProfileReader, arguments[0]));
  const ScratchFolder scratch = ScratchFolder::make();
  RETURN_IF_ERROR(confine_reader({.database = arguments[0]}, scratch));
  limit_readers_memory();
  forgo_threads();
  ASSIGN_OR_RETURN(const std::uint64_t since, parse_whole_number(arguments[2]));
  ASSIGN_OR_RETURN(const Catalogue catalogue,
                   Catalogue::open({.database = arguments[0], .selection = {.since = Timestamp(Nanoseconds(since))}}));
  const Progress unseen = [](auto&&...) {};
  if (static_cast<ProfileView>(*arguments[1]) == ProfileView::Pprof) {
    return load_time_profile(catalogue, unseen).map(pprof_profile);
  }
  if (catalogue.sampled_builds().empty()) return "";
  return rank_functions(catalogue, kHotFunctions, unseen).map(function_metrics);
}

}  // namespace

Result<std::string> read_profile(const std::string& database, ProfileView view, Timestamp since) {
  ASSIGN_OR_RETURN(const FileDescriptor answer, make_memory_file("profile"));
  ASSIGN_OR_RETURN(Subprocess reader,
                   Subprocess::start({.arguments = {kProfileReader,
                                                    database,
                                                    {static_cast<char>(view)},
                                                    std::to_string(since.time_since_epoch().count())},
                                      .program = "/proc/self/exe",
                                      .descriptors = {-1, answer.get(), -1},
                                      .inherit_environment = false}));
  const std::optional<int> status = reader.wait(kTimeLimit);
  if (!status) return fail("reading the profile took more than {} s", kTimeLimit.count());
  ASSIGN_OR_RETURN(std::string text, read_file(fmt::format("/proc/self/fd/{}", answer.get())));
  if (*status == 0) return text;
  return *status == 1 ? fail("{}", text) : fail("{} ended with status {}", kProfileReader, *status);
}

void run_profile_reader(std::span<char* const> arguments) {
  start_log(std::string(kProfileReader), LogLevel::Nothing);  // its warnings would repeat with each request
  const Result<std::string> answer = produce(arguments);
  const Result<> written = write_all(STDOUT_FILENO, answer ? *answer : answer.error().message);
  ::_exit(answer && written ? 0 : 1);
}

}  // namespace cfgprof
