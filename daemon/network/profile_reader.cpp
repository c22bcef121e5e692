#include "daemon/network/profile_reader.h"

#include <sys/prctl.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/confinement/confinement.h"
#include "base/log.h"
#include "base/parallel.h"
#include "daemon/network/metrics.h"
#include "output/formats/file_formats.h"
#include "query/stacks/time_profile.h"
#include "query/summary/ranking.h"

namespace cfgprof {
namespace {

constexpr std::chrono::seconds kMaxReadingTime{20};
constexpr std::size_t kMaxHotFunctions = 20;

Result<std::string> confine_and_render(ByteView request) {
  ByteReader in(request);
  const std::string database(in.text("database"));
  const auto view = in.read<ProfileView>("view");
  const Timestamp since(in.read<Nanoseconds>("since"));
  RETURN_IF_ERROR(in.status());

  RETURN_IF_ERROR(confine_daemon_child(database));
  const ScratchFolder scratch = ScratchFolder::make();
  RETURN_IF_ERROR(confine_reader({.database = database}, scratch));
  limit_heap(kMaxProfileReaderHeapBytes);
  disable_parallelism();

  ASSIGN_OR_RETURN(const Catalogue catalogue, Catalogue::open({.database = database, .selection = {.since = since}}));
  const Progress no_progress = [](auto&&...) {};
  if (view == ProfileView::Pprof) {
    return load_time_profile(catalogue, no_progress).map(pprof_profile);
  }
  if (catalogue.sampled_builds().empty()) return "";
  return rank_functions(catalogue, kMaxHotFunctions, no_progress).map(function_metrics);
}

}  // namespace

Result<std::string> read_profile(const std::string& database, ProfileView view, Timestamp since) {
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  ByteWriter request;
  request.text(database);
  request.write(view);
  request.write(since.time_since_epoch());
  // This process may send no signals. So the reader gets a thread of its own, at whose end the kernel kills it.
  std::optional<ChildProcess> reader;
  Result<Bytes> reply;
  std::thread([&] {
    reply = ChildProcess::start(kProfileReader).and_then([&](ChildProcess&& started) {
      return reader.emplace(std::move(started)).call(request.view(), {kMaxReadingTime});
    });
  }).join();
  if (reply) return std::string(as_text(*reply));
  if (reply.error().system_code != ETIMEDOUT) return Failure(reply.error());
  return fail("reading the profile took more than {} s", kMaxReadingTime.count());
}

Result<> run_profile_reader(Channel& parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  start_log(kProfileReader.name, LogLevel::Nothing);  // its warnings would repeat with each request
  ASSIGN_OR_RETURN(const Channel::Message request, parent.receive_request());
  ASSIGN_OR_RETURN(const std::string text, confine_and_render(request.body));
  return parent.send_reply(Bytes(text.begin(), text.end()));
}

}  // namespace cfgprof
