#include "collect/replay/data_input.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "base/files/temporary_file.h"

namespace cfgprof {

struct DataInput::Hash : XXH3_state_t {};

DataInput::DataInput(FileDescriptor file)
    : file_(std::move(file)), buffer_(4 * kMaxPeeked), hash_(std::make_shared<Hash>()) {
  XXH3_128bits_reset(hash_.get());
  struct stat status{};
  if (::fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode) && ::lseek(file_.get(), 0, SEEK_CUR) == 0) {
    size_ = status.st_size;
  }
}

Result<ByteView> DataInput::peek(std::size_t size) {
  if (end_ - start_ < size) {
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
  }
  while (end_ - start_ < size) {
    const ssize_t got = ::read(file_.get(), buffer_.data() + end_, buffer_.size() - end_);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return fail_errno("cannot be read at offset {}", position_ + end_);
    end_ += std::max<ssize_t>(got, 0);
  }
  return ByteView(buffer_).subspan(start_, std::min(size, end_ - start_));
}

void DataInput::consume(std::size_t size) {
  XXH3_128bits_update(hash_.get(), buffer_.data() + start_, size);
  discard(size);
}

void DataInput::discard(std::size_t size) {
  start_ += size;
  position_ += size;
}

Result<bool> DataInput::skip(std::uint64_t size) {
  while (size > 0) {
    ASSIGN_OR_RETURN(const ByteView piece, peek(std::min<std::uint64_t>(size, kMaxPeeked)));
    if (piece.empty()) return false;
    consume(piece.size());
    size -= piece.size();
  }
  return true;
}

std::string DataInput::digest() const {
  XXH128_canonical_t bytes{};
  XXH128_canonicalFromHash(&bytes, XXH3_128bits_digest(hash_.get()));
  return to_hex(bytes.digest);
}

Result<> DataInput::make_seekable() {
  if (size_) return {};
  ASSIGN_OR_RETURN(FileDescriptor copy, make_temporary_file());
  std::uint64_t copied = 0;
  while (true) {
    ASSIGN_OR_RETURN(const ByteView piece, peek(kMaxPeeked));
    if (piece.empty()) break;
    RETURN_IF_ERROR(write_temporary(copy, as_text(piece)));
    start_ += piece.size();
    copied += piece.size();
  }
  file_ = std::move(copy);
  size_ = copied;
  return seek(0);
}

Result<> DataInput::seek(std::uint64_t position) {
  if (::lseek(file_.get(), static_cast<off_t>(position), SEEK_SET) < 0) {
    return fail_errno("cannot be read at offset {}", position);
  }
  position_ = position;
  start_ = end_ = 0;
  return {};
}

Result<Bytes> DataInput::read_at(std::uint64_t position, std::uint64_t size) {
  const std::uint64_t file_size = size_.value_or(0);
  Bytes bytes(position < file_size ? std::min(size, file_size - position) : 0);
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t got =
        ::pread(file_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(position + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return fail_errno("cannot be read at offset {}", position + done);
    done += std::max<ssize_t>(got, 0);
  }
  bytes.resize(done);
  return bytes;
}

}  // namespace cfgprof
