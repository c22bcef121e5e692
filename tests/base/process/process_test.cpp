#include <sys/resource.h>

#include <climits>
#include <csignal>
#include <filesystem>

#include "base/process/sandbox.h"
#include "base/process/subprocess.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

TEST_CASE("a program's streams and status come back, however large") {
  const std::string input(1 << 20, 'x');
  const ProgramOutput output = must(run_program({"sh", "-c", "cat; echo warned >&2; exit 3"}, input));
  CHECK(output.status == 3);
  CHECK((output.out == input));
  CHECK(output.err == "warned\n");
  CHECK(must(run_program({"sh", "-c", "kill -TERM $$"})).status == 128 + SIGTERM);
  CHECK(run_program({"/no/such/program"}).error().system_code == ENOENT);
}

TEST_CASE("a program can be run under a low limit of descriptors") {
  rlimit before{};
  REQUIRE(::getrlimit(RLIMIT_NOFILE, &before) == 0);
  const rlimit low{64, before.rlim_max};
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &low) == 0);
  const Result<ProgramOutput> output = run_program({"cat"}, "text");
  ::setrlimit(RLIMIT_NOFILE, &before);
  CHECK(must(output).out == "text");
}

TEST_CASE("a program past its time limit is killed, and a child does not outlive its owner") {
  const Result<ProgramOutput> output = run_program({"sleep", "600"}, "", 50ms);
  CHECK(error_of(output) == "sleep did not finish within 0.05 s");
  CHECK(output.error().system_code == ETIMEDOUT);

  const pid_t pid = must(Subprocess::start({.arguments = {"sleep", "600"}})).pid();
  CHECK_FALSE(std::filesystem::exists(fmt::format("/proc/{}", pid)));
}

constexpr ChildRole kTestChild{.name = "test-child", .max_message_bytes = 5'000'000};

std::string child_executable() { return build_path("tests/base/sandboxed_child"); }

TEST_CASE("the error with which a child's main function fails reaches the parent, even after the child has exited") {
  ChildProcess child =
      must(ChildProcess::start({.name = "failing-child", .max_message_bytes = 100}, child_executable()));
  SECTION("at once") {}
  SECTION("after its exit") { child.finish(60s); }
  CHECK(error_of(child.call(as_bytes("request"), {60s})) == "cannot start");
  CHECK(error_of(child.receive(60s)) == "failing-child gave no answer: it ended with status 1");
  CHECK_FALSE(child.is_usable());
}

TEST_CASE("a parent can send without waiting, and a child exits when the requests end") {
  ChildProcess child = must(ChildProcess::start(kTestChild, child_executable()));
  CHECK_FALSE(child.can_receive());
  must(child.send(as_bytes("echo"), 60s));
  child.finish(60s);
  CHECK_FALSE(child.is_usable());
  CHECK(child.can_receive());
  CHECK(as_text(must(child.receive(60s))) == "echo");
}

class SandboxedChild {
 protected:
  Result<std::string> ask(std::string_view command, int file = -1, Patience patience = {60s}) {
    return sandbox_.call(as_bytes(command), file, patience).map([](const Bytes& reply) {
      return std::string(as_text(reply));
    });
  }

 private:
  Sandbox sandbox_{kTestChild, child_executable()};
};

TEST_CASE_METHOD(SandboxedChild, "the sandboxed child has no capabilities and cannot regain any") {
  const std::string status = must(read_file(fmt::format("/proc/{}/status", must(ask("pid")))));
  for (const std::string set : {"CapInh", "CapPrm", "CapEff", "CapAmb"}) {
    CHECK_THAT(status, Contains(set + ":\t0000000000000000"));
  }
  CHECK_THAT(status, Contains("NoNewPrivs:\t1") && Contains("Seccomp:\t2") && Contains("Name:\ttest-child"));
}

TEST_CASE_METHOD(SandboxedChild, "the sandboxed child reads a file that it is handed, and cannot open it itself") {
  const TempDir folder;
  const std::string path = folder.write("file", "content");
  CHECK(must(ask("read", must(open_regular_file(path)).get())) == "content");
  CHECK_THAT(error_of(ask(path)), Contains("Operation not permitted"));
}

TEST_CASE_METHOD(SandboxedChild, "the sandboxed child is kept after an error and carries large messages") {
  const std::string pid = must(ask("pid"));
  CHECK(error_of(ask("refuse")) == "refused on request");
  const std::string large(4 << 20, 'x');
  CHECK((must(ask(large)) == large));
  CHECK(must(ask("pid")) == pid);
}

TEST_CASE_METHOD(SandboxedChild, "a sandboxed child that crashes, hangs or breaks the size limit is replaced") {
  const std::string first = must(ask("pid"));
  SECTION("crash") { CHECK(error_of(ask("crash")) == "test-child gave no answer: it ended with status 132"); }
  SECTION("oversized reply") { CHECK_THAT(error_of(ask("large")), Contains("10000000 bytes is over the limit")); }
  SECTION("hang") { CHECK(error_of(ask("hang", -1, {50ms})) == "test-child gave no answer: it took too long"); }
  CHECK_FALSE(std::filesystem::exists("/proc/" + first));
  CHECK(must(ask("pid")) != first);
}

TEST_CASE_METHOD(SandboxedChild, "a child gets more time only while it works and lacks CPU time") {
  must(ask("pid"));
  SECTION("slowly") {
    CHECK(must(ask("dawdle", -1, {500ms, 20})) == "dawdle");
    CHECK_THAT(error_of(ask("dawdle", -1, {200ms, 1})), Contains("took too long"));
  }
  // Neither would ever return if the renewals were used up.
  SECTION("endlessly") { CHECK_THAT(error_of(ask("spin", -1, {50ms, INT_MAX})), Contains("took too long")); }
  SECTION("not at all") { CHECK_THAT(error_of(ask("hang", -1, {50ms, INT_MAX})), Contains("took too long")); }
}

}  // namespace
}  // namespace cfgprof::test
