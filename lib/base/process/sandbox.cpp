#include "base/process/sandbox.h"

#include <malloc.h>

#include <new>

#include "base/confinement/confinement.h"

namespace cfgprof {

Result<Bytes> Sandbox::call(ByteView request, int file, Patience patience, const std::function<void()>& while_waiting) {
  if (!child_ || !child_->is_usable()) {
    ASSIGN_OR_RETURN(child_, ChildProcess::start(role_, executable_));
  }
  const std::chrono::nanoseconds before = child_->cpu_time();
  Result<Bytes> reply = child_->call(request, patience, file, while_waiting);
  cpu_time_ = cpu_time() + (child_->cpu_time() - before);
  if (!reply && !child_->is_usable()) child_.reset();
  return reply;
}

Result<> serve_sandboxed(Channel& parent, std::size_t max_heap_bytes, const SandboxHandler& handler) {
  limit_heap(max_heap_bytes);
  // A failure is the reply to every request, so that the parent does not start a new child for each.
  const Result<> confined = confine_sandbox();
  const auto answer = [&](Channel::Message request) -> Result<Bytes> {
    RETURN_IF_ERROR(confined);
    try {
      return handler(request.body, std::move(request.file));
    } catch (const std::bad_alloc&) {
      return fail("it needs more than the {} MiB of memory that the analyser may use", max_heap_bytes >> 20);
    }
  };
  while (Result<Channel::Message> request = parent.receive_request()) {
    const Result<Bytes> reply = answer(std::move(*request));
    ::malloc_trim(0);  // or the child would keep the memory that its largest request took
    RETURN_IF_ERROR(parent.send_reply(reply));
  }
  return {};
}

}  // namespace cfgprof
