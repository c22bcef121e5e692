#include "base/process/sandbox.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>

#include "base/process/confinement.h"

namespace cfgprof {
namespace {

using Clock = std::chrono::steady_clock;
using Deadline = std::optional<Clock::time_point>;

constexpr int kChildSocket = 3;

struct Header {
  std::uint32_t size = 0;
  std::uint32_t is_error = 0;  // the body is then its message
};

struct Message {
  bool is_error = false;
  Bytes body;
  FileDescriptor file;
};

struct alignas(cmsghdr) DescriptorSpace {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

Result<> await(int socket, std::int16_t event, Deadline deadline) {
  using std::chrono::milliseconds;
  const auto left = deadline ? std::max(std::chrono::ceil<milliseconds>(*deadline - Clock::now()), milliseconds(0))
                             : milliseconds(-1);
  pollfd ready{.fd = socket, .events = event};
  if (TEMP_FAILURE_RETRY(::poll(&ready, 1, static_cast<int>(left.count()))) > 0) return {};
  return Failure(Error{"it took too long", ETIMEDOUT});
}

Result<> send_bytes(int socket, ByteView bytes, int file, Deadline deadline) {
  while (!bytes.empty()) {
    iovec part{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    DescriptorSpace space;
    if (file >= 0) {
      message.msg_control = &space;
      message.msg_controllen = sizeof space;
      cmsghdr* control = CMSG_FIRSTHDR(&message);
      control->cmsg_len = CMSG_LEN(sizeof file);
      control->cmsg_level = SOL_SOCKET;
      control->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(control), &file, sizeof file);
    }
    RETURN_IF_ERROR(await(socket, POLLOUT, deadline));
    const ssize_t sent = ::sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno == EAGAIN) continue;
    if (sent < 0) return fail("it crashed");
    bytes = bytes.subspan(sent);
    file = -1;
  }
  return {};
}

/// Takes a descriptor only if `file` is given: the parent accepts none from the child.
Result<> receive_bytes(int socket, std::span<std::uint8_t> bytes, FileDescriptor* file, Deadline deadline) {
  while (!bytes.empty()) {
    iovec part{bytes.data(), bytes.size()};
    DescriptorSpace space;
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    if (file != nullptr) {
      message.msg_control = &space;
      message.msg_controllen = sizeof space;
    }
    RETURN_IF_ERROR(await(socket, POLLIN, deadline));
    const ssize_t got = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0) return fail("it crashed");
    if (const cmsghdr* control = CMSG_FIRSTHDR(&message); control != nullptr && file != nullptr) {
      int descriptor = -1;
      std::memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
      *file = FileDescriptor(descriptor);
    }
    bytes = bytes.subspan(got);
  }
  return {};
}

Result<> send_message(int socket, bool is_error, ByteView body, int file, Deadline deadline) {
  if (body.size() > Sandbox::kMaxMessageBytes) return fail("a message of {} bytes is too large", body.size());
  const Header header{static_cast<std::uint32_t>(body.size()), is_error ? 1U : 0U};
  RETURN_IF_ERROR(send_bytes(socket, {reinterpret_cast<const std::uint8_t*>(&header), sizeof header}, file, deadline));
  return send_bytes(socket, body, -1, deadline);
}

Result<Message> receive_message(int socket, bool accept_file, Deadline deadline) {
  Header header;
  Message message;
  RETURN_IF_ERROR(receive_bytes(socket, {reinterpret_cast<std::uint8_t*>(&header), sizeof header},
                                accept_file ? &message.file : nullptr, deadline));
  if (header.size > Sandbox::kMaxMessageBytes) return fail("a message of {} bytes is too large", header.size);
  message.is_error = header.is_error != 0;
  message.body.resize(header.size);
  RETURN_IF_ERROR(receive_bytes(socket, message.body, nullptr, deadline));
  return message;
}

Result<Bytes> answer(const SandboxHandler& handler, Message request) {
  try {
    return handler(request.body, std::move(request.file));
  } catch (const std::bad_alloc&) {
    return fail("it needs more than the {} MiB of memory that analysis may use", kConfinedMemoryBytes >> 20);
  }
}

}  // namespace

Result<> Sandbox::start() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail_errno("cannot make a socket");
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor theirs(ends[1]);
  ASSIGN_OR_RETURN(child_, Subprocess::start({.arguments = {service_},
                                              .program = program_,
                                              .descriptors = {-1, -1, -1, theirs.get()},
                                              .inherit_environment = false}));
  earlier_children_cpu_time_ = cpu_time_;
  return {};
}

Result<Bytes> Sandbox::call(ByteView request, int file, std::chrono::milliseconds limit) {
  if (!child_ || child_->wait(std::chrono::milliseconds(0))) RETURN_IF_ERROR(start());
  const Deadline deadline = Clock::now() + limit;
  Result<Message> reply = send_message(socket_.get(), false, request, file, deadline).and_then([&] {
    return receive_message(socket_.get(), false, deadline);
  });
  read_cpu_clock();
  if (!reply) {
    child_.reset();
    return Failure(Error{service_ + " gave no answer: " + reply.error().message, reply.error().system_code});
  }
  if (reply->is_error) return fail("{}", as_text(reply->body));
  return std::move(reply->body);
}

void Sandbox::read_cpu_clock() {
  clockid_t clock{};
  timespec used{};
  if (child_ && ::clock_getcpuclockid(child_->pid(), &clock) == 0 && ::clock_gettime(clock, &used) == 0) {
    cpu_time_ = earlier_children_cpu_time_ + (used.tv_sec * 1'000'000'000) + used.tv_nsec;
  }
}

void serve_sandboxed(const SandboxHandler& handler) {
  const Result<> confined = confine_this_process();
  while (Result<Message> request = receive_message(kChildSocket, true, std::nullopt)) {
    const Result<Bytes> reply = confined.and_then([&] { return answer(handler, std::move(*request)); });
    const ByteView body = reply ? ByteView(*reply) : as_bytes(reply.error().message);
    if (!send_message(kChildSocket, !reply, body, -1, std::nullopt)) break;
  }
  ::_exit(0);
}

}  // namespace cfgprof
