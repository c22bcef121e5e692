#include "programs.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "collect/lookahead/kernel_features.h"
#include "support/paths.h"

namespace cfgprof::test {
namespace {

// A sanitized collector cannot keep up with these tests' rate, and loses what finds its buffers full.
#ifdef CFGPROF_SANITIZED
constexpr bool kKeepsUp = false;
#else
constexpr bool kKeepsUp = true;
#endif

}  // namespace

std::string Programs::copy(const std::string& name) const {
  std::filesystem::copy_file(build_path("tests/collect/live/" + name), folder / name);
  return folder / name;
}

Findings Programs::record(User user, std::vector<std::string> command) const {
  return Collection(user, {.source = source, .command = std::move(command)}).findings();
}

void Programs::check_shares(const Findings& found, const std::map<std::string, double>& expected) const {
  CAPTURE(source, found.kept, found.dropped);
  INFO(fmt::format("weights {}, traced {}, trace ends {}", found.weights, found.traced, found.trace_ends));
  REQUIRE(found.error.empty());
  CHECK(found.status == 0);
  CHECK(found.kept >= 50);
  if (kKeepsUp) CHECK(found.dropped <= found.kept / 20);
  CHECK(found.share("unreachable") == 0);
  for (const auto& [build, share] : expected) {
    CAPTURE(build);
    CHECK(found.share(build) == Approx(share).margin(share == 0 ? 0.02 : 0.12));
    const double min_traced = kKeepsUp ? 0.8 : 0.2;
    if (source == SourceKind::Lookahead) CHECK(found.traced_share(build) >= min_traced * found.share(build));
  }
}

Result<> check_usable(SourceKind source, User user) {
  if (!can_sample_as(user)) return user == User::Root ? fail("it takes root") : fail("perf_event_paranoid is above 2");
  if (source == SourceKind::Lookahead) RETURN_IF_ERROR(choose_helpers_for_running_kernel());
  return {};
}

}  // namespace cfgprof::test
