// The child's side of the sandbox tests. A request names what it should try.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <string>

#include "base/process/sandbox.h"

namespace cfgprof {
namespace {

Bytes reply(std::string_view text) { return {text.begin(), text.end()}; }

Result<Bytes> obey(ByteView request, FileDescriptor file) {
  const std::string_view order = as_text(request);
  if (order == "pid") return reply(std::to_string(::getpid()));
  if (order == "refuse") return fail("refused on request");
  if (order == "crash") __builtin_trap();
  if (order == "hang") ::poll(nullptr, 0, -1);
  if (order.starts_with('/')) return open_file(std::string(order), O_RDONLY).map([](auto) { return reply("opened"); });
  if (order == "read") {
    std::array<char, 64> buffer{};
    if (::pread(file.get(), buffer.data(), buffer.size() - 1, 0) < 0) return fail_errno("cannot read");
    return reply(buffer.data());
  }
  return reply(order);
}

}  // namespace
}  // namespace cfgprof

int main() { cfgprof::serve_sandboxed(cfgprof::obey); }
