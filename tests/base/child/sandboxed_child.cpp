// The child's side of the sandbox tests. A request names what it should try.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <string>

#include "base/clocks.h"
#include "base/process/sandbox.h"

namespace cfgprof {
namespace {

constexpr std::size_t kLargeReplyBytes = 10'000'000;

Bytes reply(std::string_view text) { return {text.begin(), text.end()}; }

Result<Bytes> answer(ByteView request, FileDescriptor file) {
  const std::string_view command = as_text(request);
  if (command == "pid") return reply(std::to_string(::getpid()));
  if (command == "refuse") return fail("refused on request");
  if (command == "crash") __builtin_trap();
  if (command == "large") return Bytes(kLargeReplyBytes);
  if (command == "hang") ::poll(nullptr, 0, -1);
  for (const Nanoseconds end = monotonic_time() + std::chrono::milliseconds(1500);
       command == "dawdle" && monotonic_time() < end;) {
    ::poll(nullptr, 0, 20);
  }
  while (command == "spin" && monotonic_time() != Nanoseconds()) {
  }
  if (command.starts_with('/'))
    return open_file(std::string(command), O_RDONLY).map([](auto) { return reply("opened"); });
  if (command == "read") {
    std::array<char, 64> buffer{};
    if (::pread(file.get(), buffer.data(), buffer.size() - 1, 0) < 0) return fail_errno("cannot read");
    return reply(buffer.data());
  }
  return reply(command);
}

}  // namespace
}  // namespace cfgprof

int main(int /*argc*/, char** argv) {
  using namespace cfgprof;
  constexpr std::size_t kMaxBytes = 64 << 20;
  run_if_started_as_child(
      argv[0], {{"test-child", [](Channel& parent) { return serve_sandboxed(parent, kMaxBytes, answer); }, kMaxBytes},
                {"failing-child", [](Channel&) -> Result<> { return fail("cannot start"); }, kMaxBytes}});
  return 2;
}
