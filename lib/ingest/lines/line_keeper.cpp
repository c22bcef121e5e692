#include "ingest/lines/line_keeper.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/clocks.h"
#include "base/confinement/confinement.h"
#include "base/log.h"
#include "ingest/lines/line_archive.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxBuildsHeldOpen = 512;
constexpr std::chrono::minutes kMaxTimeForLines{2};

Result<Bytes> store_lines_of_build(LineArchive& archive, Channel::Message request) {
  ByteReader in(request.body);
  const Module module{.identity = std::string(in.text("identity")),
                      .path = std::string(in.text("path")),
                      .build_id = std::string(in.text("build-id"))};
  RETURN_IF_ERROR(in.status());
  if (!request.file.is_open()) request.file = open_regular_file(module.path).value_or(FileDescriptor());
  RETURN_IF_ERROR(archive.add(module, request.file));
  return Bytes();
}

/// The first request names the database and the run's window, and has no reply. Each other one names a build.
Result<> run_line_keeper(Channel& parent) {
  start_log(LineKeeper::kChild.name, LogLevel::Nothing);  // readers will say what is wrong with a debug file
  ASSIGN_OR_RETURN(const Channel::Message first, parent.receive_request());
  ByteReader in(first.body);
  const std::string database(in.text("database"));
  const auto window = in.read<TimeRange>("window");
  RETURN_IF_ERROR(in.status());

  const ScratchFolder scratch = ScratchFolder::make();
  RETURN_IF_ERROR(confine_reader({.database = database, .writes_database = true}, scratch));
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // only now, since a change of user clears it
  limit_heap(LineArchive::kMaxHeapBytes);
  ASSIGN_OR_RETURN(LineArchive archive, LineArchive::open(database, window));
  while (Result<Channel::Message> request = parent.receive_request()) {
    RETURN_IF_ERROR(parent.send_reply(store_lines_of_build(archive, std::move(*request))));
  }
  return {};
}

Result<ChildProcess> start_line_keeper(const std::string& database, TimeRange window) {
  ASSIGN_OR_RETURN(ChildProcess child, ChildProcess::start(LineKeeper::kChild));
  ByteWriter request;
  request.text(database);
  request.write(window);
  RETURN_IF_ERROR(child.send(request.view(), kMaxTimeForLines));
  return child;
}

}  // namespace

void warn_of_unstored_lines(const Module& module, const Error& why) {
  log_warning("the source lines of {} are not stored, so reports will need its debug information: {}", module.path,
              why.message);
}

const ChildRole LineKeeper::kChild{.name = "cfgprof-lines",
                                   .run = run_line_keeper,
                                   .max_message_bytes = std::size_t{64} << 10,
                                   .inherits_environment_and_stderr = true};

void LineKeeper::add(const CollectedBatch& collected) {
  window_ = covering(window_, collected.batch.window);
  for (std::size_t i = 0; i < collected.files.size(); ++i) {
    const Module& module = collected.batch.evidence.modules[i];
    if (module.kind != ModuleKind::File || module.is_provisional() || builds_.contains(module.identity)) continue;
    const bool has_room = builds_.size() < kMaxBuildsHeldOpen;
    builds_[module.identity] = {
        module, FileDescriptor(has_room ? ::fcntl(collected.files[i]->file.get(), F_DUPFD_CLOEXEC, 0) : -1)};
  }
}

Nanoseconds LineKeeper::store(const std::string& database, const Progress& progress) {
  constexpr int kMaxFailures = 3;  // a cause that is not the build's own would repeat for each
  std::optional<ChildProcess> child;
  Nanoseconds cpu_time{};
  const Nanoseconds deadline = monotonic_time() + kMaxTimeForLines;
  const auto store_build = [&](const Build& build) -> Result<> {
    // A few seconds are left for each of the builds that come after a slow one.
    const auto left = std::chrono::ceil<std::chrono::seconds>(deadline - monotonic_time());
    const std::chrono::seconds patience = std::max(left, std::chrono::seconds(5));
    if (!child || !child->is_usable()) {
      ASSIGN_OR_RETURN(child, start_line_keeper(database, window_.value_or(TimeRange())));
    }
    ByteWriter request;
    for (const std::string& text : {build.module.identity, build.module.path, build.module.build_id})
      request.text(text);
    const Nanoseconds before = child->cpu_time();
    const Result<Bytes> reply = child->call(request.view(), {patience}, build.file.get());
    cpu_time += child->cpu_time() - before;
    RETURN_IF_ERROR(reply);
    return {};
  };
  std::size_t done = 0;
  int failures = 0;
  for (const auto& [identity, build] : builds_) {
    if (progress) progress("storing source lines, builds", done++, builds_.size());
    const Result<> stored = store_build(build);
    if (!stored) warn_of_unstored_lines(build.module, stored.error());
    if (!stored && ++failures == kMaxFailures) break;
  }
  if (child) child->finish(std::chrono::seconds(1));
  if (progress) progress("", 0, 0);
  return cpu_time;
}

}  // namespace cfgprof
