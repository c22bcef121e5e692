#include "harness.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>

#include "collect/session/host.h"
#include "fakes/memory_sink.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

// Locked memory is charged by user, so this is one that nothing else runs as.
const uid_t kSpareUser = 2'000'000 + ::getpid();

bool must_switch_to(User user) { return user == User::Ordinary && ::geteuid() == 0; }

void become_spare_user() {
  if (::setgroups(0, nullptr) != 0 || ::setgid(kSpareUser) != 0 || ::setuid(kSpareUser) != 0) ::_exit(1);
  ::prctl(PR_SET_DUMPABLE, 1);  // as after an exec
}

std::string read_to_end(const FileDescriptor& file) {
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = ::read(file.get(), chunk.data(), chunk.size())) > 0;) text.append(chunk.data(), size);
  return text;
}

bool read_byte(const FileDescriptor& file) {
  char byte = 0;
  return ::read(file.get(), &byte, 1) == 1;
}

std::string build_in(const MappedFile& file) {
  if (file.kind == ModuleKind::Kernel || file.kind == ModuleKind::Unsampled) return file.path;
  if (!file.file.is_open()) return "unreachable";
  constexpr std::string_view kMarker = "build-marker:";
  std::string start(std::size_t{1} << 16, '\0');
  if (::pread(file.file.get(), start.data(), start.size(), 0) < 0) return "unreachable";
  const std::size_t found = start.find(kMarker);
  return found == std::string::npos ? "other" : start.data() + found + kMarker.size();
}

/// Writes a blank once sampling has begun or failed, and the findings at the end.
void collect_and_report(const CollectOptions& options, int report) {
  MemorySink sink;
  sink.on_batch = [&] {
    if (sink.batches.size() == 1) static_cast<void>(write_all(report, " "));
  };
  const Result<int> status = collect(Host::real(), options, sink);
  std::string text = fmt::format(" {} {} {} {}\n", status.value_or(-1), sink.totals.kept, sink.totals.dropped_count(),
                                 status ? "" : status.error().message);
  std::map<const MappedFile*, std::string> builds;
  const auto name = [&](const MappedFile& file, FileOffset /*offset*/) {
    if (!builds.contains(&file)) builds[&file] = build_in(file);
    return builds[&file];
  };
  for (const auto& [build, tally] : sink.samples(name)) text += fmt::format("all {} {}\n", build, tally.weight);
  for (const auto& [build, tally] : sink.samples(name, SourceKind::Lookahead)) {
    text += fmt::format("traced {} {}\n", build, tally.weight);
  }
  for (const auto& [end, count] : sink.totals.trace_ends) text += fmt::format("end {} {}\n", end, count);
  static_cast<void>(write_all(report, text));
}

}  // namespace

bool can_sample_as(User user) {
  return user == User::Root ? ::geteuid() == 0 : Host::real().system.perf_event_paranoid().value_or(3) <= 2;
}

double Findings::share(const std::string& build) const {
  double total = 0;
  for (const auto& [name, weight] : weights) total += name.starts_with('[') ? 0 : weight;
  return weights.contains(build) ? weights.at(build) / total : 0;
}

double Findings::seconds(const std::string& build) const {
  return weights.contains(build) ? weights.at(build) / 1e9 : 0;
}

double Findings::traced_share(const std::string& build) const {
  return traced.contains(build) ? share(build) * traced.at(build) / weights.at(build) : 0;
}

Collection::Collection(User user, CollectOptions options, const std::function<void()>& prepare) {
  options.overhead = 0.2;  // for many samples in a short run
#ifdef __SANITIZE_THREAD__
  // At that rate this collector falls so far behind that the last traces of a short run find their buffer full.
  if (options.source == SourceKind::Lookahead) options.overhead = 0.06;
#endif
  if (options.command.empty()) options.flush_interval = 100ms;
  Pipe pipe = must(make_pipe());
  pid_ = ::fork();
  REQUIRE(pid_ >= 0);
  if (pid_ == 0) {
    if (must_switch_to(user)) become_spare_user();
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (prepare) prepare();
    collect_and_report(options, pipe.write_end.get());
    ::_exit(0);
  }
  pipe.write_end.close();
  report_ = std::move(pipe.read_end);
  if (options.command.empty()) read_byte(report_);
}

Collection::~Collection() {
  if (report_.is_open()) ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Collection::stop() const { ::kill(pid_, SIGTERM); }

Findings Collection::findings() {
  std::istringstream text(read_to_end(report_));
  report_.close();
  UNSCOPED_INFO(text.str());
  Findings found;
  if (!(text >> found.status >> found.kept >> found.dropped)) FAIL("the collector died");
  text.ignore();
  std::getline(text, found.error);
  for (std::string list, name; text >> list >> name;) {
    if (list == "end") {
      text >> found.trace_ends[name];
    } else {
      text >> (list == "all" ? found.weights : found.traced)[name];
    }
  }
  return found;
}

Target::Target(User user, std::vector<std::string> command) {
  if (must_switch_to(user)) {
    const std::string id = std::to_string(kSpareUser);
    command.insert(command.begin(), {"setpriv", "--reuid", id, "--regid", id, "--clear-groups"});
  }
  Pipe input = must(make_pipe());
  Pipe output = must(make_pipe());
  process_ = must(Subprocess::start(
      {.arguments = std::move(command), .descriptors = {input.read_end.get(), output.write_end.get(), STDERR_FILENO}}));
  output.write_end.close();
  input_ = std::move(input.write_end);
  output_ = std::move(output.read_end);
  REQUIRE(read_byte(output_));
}

void Target::resume() const { must(write_all(input_.get(), "\n")); }

void Target::await_byte() const { REQUIRE(read_byte(output_)); }

ProgramOutput Target::finish() {
  input_.close();
  return {.status = must(process_->wait(60s)), .out = read_to_end(output_)};
}

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (condition()) return true;
    ::usleep(10'000);
  }
  return false;
}

}  // namespace cfgprof::test
