#pragma once

#include <chrono>
#include <optional>

#include "base/bytes/bytes.h"
#include "base/files/file.h"

namespace cfgprof {

/// One end of the Unix socket between a parent and a child process, which carries whole messages of a bounded size.
///
/// The parent sends requests, each with at most one descriptor. The child sends replies, each either bytes or an error
/// message. The parent does not trust the child, so it waits only until a deadline and accepts no descriptors.
///
/// Errors have the `system_code` ETIMEDOUT past a deadline, and EPIPE once the other end is closed.
class Channel {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  struct Message {
    Bytes body;
    bool is_error = false;  // only in replies; the body is then the error's message
    FileDescriptor file;    // only in requests
  };

  Channel(FileDescriptor socket, std::size_t max_message_bytes)
      : socket_(std::move(socket)), max_message_bytes_(max_message_bytes) {}

  // For the parent.
  Result<> send_request(ByteView body, int file, Deadline deadline);
  Result<Message> receive_reply(Deadline deadline);
  /// Whether a reply has begun to arrive, or the child has closed its end, by the deadline.
  [[nodiscard]] bool is_readable(Deadline deadline = {}) const;
  /// Makes the child's `receive_request` fail once it has read the earlier requests.
  void stop_sending();

  // For the child. These wait without a deadline.
  Result<Message> receive_request();
  /// A reply over the size limit is replaced by an error that says so.
  Result<> send_reply(const Result<Bytes>& reply);

 private:
  Result<> send(ByteView body, bool is_error, int file, std::optional<Deadline> deadline);
  Result<Message> receive(bool accepts_file, std::optional<Deadline> deadline);
  [[nodiscard]] Result<> check_size(std::size_t bytes) const;

  FileDescriptor socket_;
  std::size_t max_message_bytes_;
};

}  // namespace cfgprof
