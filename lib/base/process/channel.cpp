#include "base/process/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace cfgprof {
namespace {

using OptionalDeadline = std::optional<Channel::Deadline>;

/// Precedes each body. Both ends are the same program, so it is sent in its memory layout.
struct FrameHeader {
  std::uint32_t size = 0;
  std::uint32_t is_error = 0;
};

/// Room for the control message that passes one descriptor.
struct alignas(cmsghdr) DescriptorSpace {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

Failure closed_by_peer() { return Failure(Error{"it closed its socket", EPIPE}); }

Result<> wait_until_ready(int socket, std::int16_t event, OptionalDeadline deadline) {
  using std::chrono::milliseconds;
  const auto left =
      deadline ? std::max(std::chrono::ceil<milliseconds>(*deadline - Channel::Deadline::clock::now()), milliseconds(0))
               : milliseconds(-1);
  pollfd ready{.fd = socket, .events = event};
  if (TEMP_FAILURE_RETRY(::poll(&ready, 1, static_cast<int>(left.count()))) > 0) return {};
  return Failure(Error{"it took too long", ETIMEDOUT});
}

ssize_t send_some(int socket, ByteView bytes, int file) {
  constexpr int kFlags = MSG_NOSIGNAL | MSG_DONTWAIT;
  // The children's seccomp filters allow send, but not sendmsg, which can pass descriptors.
  if (file < 0) return ::send(socket, bytes.data(), bytes.size(), kFlags);
  iovec part{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
  DescriptorSpace space;
  msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = &space, .msg_controllen = sizeof space};
  cmsghdr* control = CMSG_FIRSTHDR(&message);
  *control = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(control), &file, sizeof file);
  return ::sendmsg(socket, &message, kFlags);
}

Result<> send_bytes(int socket, ByteView bytes, int file, OptionalDeadline deadline) {
  while (!bytes.empty()) {
    RETURN_IF_ERROR(wait_until_ready(socket, POLLOUT, deadline));
    const ssize_t sent = send_some(socket, bytes, file);
    if (sent < 0 && errno == EAGAIN) continue;
    if (sent < 0) return errno == EPIPE || errno == ECONNRESET ? closed_by_peer() : fail_errno("cannot send to it");
    bytes = bytes.subspan(sent);
    file = -1;
  }
  return {};
}

/// If `file` is null, the kernel discards any descriptor that comes with the bytes.
Result<> receive_bytes(int socket, std::span<std::uint8_t> bytes, FileDescriptor* file, OptionalDeadline deadline) {
  while (!bytes.empty()) {
    iovec part{bytes.data(), bytes.size()};
    DescriptorSpace space;
    msghdr message{.msg_iov = &part, .msg_iovlen = 1};
    if (file != nullptr) {
      message.msg_control = &space;
      message.msg_controllen = sizeof space;
    }
    RETURN_IF_ERROR(wait_until_ready(socket, POLLIN, deadline));
    const ssize_t got = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0) return closed_by_peer();
    if (const cmsghdr* control = CMSG_FIRSTHDR(&message); control != nullptr && file != nullptr) {
      int descriptor = -1;
      std::memcpy(&descriptor, CMSG_DATA(control), sizeof descriptor);
      *file = FileDescriptor(descriptor);
    }
    bytes = bytes.subspan(got);
  }
  return {};
}

}  // namespace

Result<> Channel::send_request(ByteView body, int file, Deadline deadline) { return send(body, false, file, deadline); }

Result<Channel::Message> Channel::receive_reply(Deadline deadline) { return receive(false, deadline); }

bool Channel::is_readable(Deadline deadline) const {
  return wait_until_ready(socket_.get(), POLLIN, deadline).has_value();
}

void Channel::stop_sending() { ::shutdown(socket_.get(), SHUT_WR); }

Result<Channel::Message> Channel::receive_request() { return receive(true, std::nullopt); }

Result<> Channel::send_reply(const Result<Bytes>& reply) {
  const Result<> checked = reply ? check_size(reply->size()) : Failure(reply.error());
  return send(checked ? ByteView(*reply) : as_bytes(checked.error().message), !checked, -1, std::nullopt);
}

Result<> Channel::send(ByteView body, bool is_error, int file, OptionalDeadline deadline) {
  RETURN_IF_ERROR(check_size(body.size()));
  const FrameHeader header{static_cast<std::uint32_t>(body.size()), is_error ? 1U : 0U};
  RETURN_IF_ERROR(
      send_bytes(socket_.get(), {reinterpret_cast<const std::uint8_t*>(&header), sizeof header}, file, deadline));
  return send_bytes(socket_.get(), body, -1, deadline);
}

Result<Channel::Message> Channel::receive(bool accepts_file, OptionalDeadline deadline) {
  FrameHeader header;
  Message message;
  RETURN_IF_ERROR(receive_bytes(socket_.get(), {reinterpret_cast<std::uint8_t*>(&header), sizeof header},
                                accepts_file ? &message.file : nullptr, deadline));
  RETURN_IF_ERROR(check_size(header.size));
  message.is_error = header.is_error != 0;
  message.body.resize(header.size);
  RETURN_IF_ERROR(receive_bytes(socket_.get(), message.body, nullptr, deadline));
  return message;
}

Result<> Channel::check_size(std::size_t bytes) const {
  if (bytes > max_message_bytes_)
    return fail("a message of {} bytes is over the limit of {}", bytes, max_message_bytes_);
  return {};
}

}  // namespace cfgprof
