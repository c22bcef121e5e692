#include "ingest/stacks/sandboxed_unwinder.h"

#include "ingest/stacks/unwind_server.h"

namespace cfgprof {
namespace {

/// Far above the milliseconds that a call takes, since a busy machine may keep the child or its pages waiting.
constexpr std::chrono::seconds kUnwindTimeout{5};
/// A static program has no index of its rules, so libdw holds an entry for each of its functions.
constexpr std::size_t kMaxUnwinderHeapBytes = std::size_t{32} << 20;
constexpr std::size_t kMaxUnwinderMessageBytes = std::size_t{16} << 20;

Result<> run_unwinder(Channel& parent) {
  UnwindServer server;
  return serve_sandboxed(parent, kMaxUnwinderHeapBytes, std::bind_front(&UnwindServer::answer, &server));
}

}  // namespace

const ChildRole SandboxedUnwinder::kChild{
    .name = "cfgprof-unwinder", .run = run_unwinder, .max_message_bytes = kMaxUnwinderMessageBytes};

Result<Bytes> SandboxedUnwinder::call_server(ByteView request, int file, const std::function<void()>& while_waiting) {
  return sandbox_.call(request, file, {kUnwindTimeout}, while_waiting);
}

}  // namespace cfgprof
