#include <rapidcheck/catch.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <limits>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"
#include "base/process/sandbox.h"
#include "base/process/subprocess.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

TEST_CASE("the reader reads what the writer wrote, and fails on every shorter prefix") {
  rc::prop("round trip", [](std::uint64_t number, std::int64_t signed_number, const std::string& text) {
    ByteWriter out;
    out.varint(number);
    out.signed_varint(signed_number);
    out.text(text);
    out.write(number);
    for (std::size_t size = 0; size <= out.view().size(); ++size) {
      ByteReader in(out.view().first(size));
      const std::tuple read{in.varint("a"), in.signed_varint("b"), in.text("c"), in.read<std::uint64_t>("d")};
      RC_ASSERT(in.ok() == (size == out.view().size()));
      RC_ASSERT(!in.ok() || read == std::tuple(number, signed_number, text, number));
    }
  });
}

TEST_CASE("the reader's first failure sticks, and names the field and its offset") {
  ByteReader in(as_bytes("abc"), 0x100);
  in.skip(1, "magic");
  CHECK(in.read<std::uint32_t>("length") == 0);
  CHECK(in.read<std::uint8_t>("kind") == 0);
  CHECK(error_of(in.status()) == "length at offset 0x101: need 4 bytes, have 2");
}

TEST_CASE("the reader refuses sizes that overflow or outrun the bytes") {
  ByteReader in(as_bytes("\x7fxyz"));
  SECTION("array") { CHECK(in.take_array(std::uint64_t{1} << 63, 2, "field").empty()); }
  SECTION("count") { CHECK(in.count("field") == 0); }
  SECTION("string") { CHECK(in.c_string("field").empty()); }
  CHECK_THAT(error_of(in.status()), Contains("field"));
}

TEST_CASE("a varint holds 64 bits and no more") {
  Bytes bytes(9, 0xff);
  bytes.push_back(1);
  CHECK(ByteReader(bytes).varint("size") == std::numeric_limits<std::uint64_t>::max());
  bytes.back() = 2;
  ByteReader in(bytes);
  CHECK(in.varint("size") == 0);
  CHECK_THAT(error_of(in.status()), Contains("longer than 64 bits"));
}

TEST_CASE("a damaged or oversized frame is refused") {
  const Bytes plain(1000, 7);
  Bytes frame = compress(plain);
  CHECK(must(decompress(frame, 1000)) == plain);
  CHECK_FALSE(decompress(frame, 999).has_value());
  frame.back() ^= 1;
  CHECK_THAT(error_of(decompress(frame, 1000)), Contains("damaged"));
}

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

TEST_CASE("a program past its time limit is given up, and a child does not outlive its owner") {
  const Result<ProgramOutput> output = run_program({"sleep", "600"}, "", 50ms);
  CHECK(error_of(output) == "sleep did not finish within 0.05 s");
  CHECK(output.error().system_code == ETIMEDOUT);

  const pid_t pid = must(Subprocess::start({.arguments = {"sleep", "600"}})).pid();
  CHECK_FALSE(std::filesystem::exists(fmt::format("/proc/{}", pid)));
}

class SandboxedChild {
 protected:
  Result<std::string> ask(std::string_view order, int file = -1, std::chrono::milliseconds limit = 60s) {
    return sandbox_.call(as_bytes(order), file, limit).map([](const Bytes& reply) {
      return std::string(as_text(reply));
    });
  }

 private:
  Sandbox sandbox_{build_path("tests/base/sandboxed_child"), "test-child"};
};

TEST_CASE_METHOD(SandboxedChild, "the sandboxed child has no capabilities and cannot regain any") {
  const std::string status = must(read_file(fmt::format("/proc/{}/status", must(ask("pid")))));
  for (const std::string set : {"CapInh", "CapPrm", "CapEff", "CapAmb"}) {
    CHECK_THAT(status, Contains(set + ":\t0000000000000000"));
  }
  CHECK_THAT(status, Contains("NoNewPrivs:\t1") && Contains("Seccomp:\t2"));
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

TEST_CASE_METHOD(SandboxedChild, "a sandboxed child that crashes or hangs is replaced") {
  const std::string first = must(ask("pid"));
  SECTION("crash") { CHECK(error_of(ask("crash")) == "test-child gave no answer: it crashed"); }
  SECTION("hang") { CHECK(error_of(ask("hang", -1, 50ms)) == "test-child gave no answer: it took too long"); }
  CHECK_FALSE(std::filesystem::exists("/proc/" + first));
  CHECK(must(ask("pid")) != first);
}

}  // namespace
}  // namespace cfgprof::test
