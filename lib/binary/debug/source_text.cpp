#include "binary/debug/source_text.h"

#include <nettle/sha2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/bytes/bytes.h"
#include "base/confinement/privileges.h"
#include "base/files/file.h"

namespace cfgprof {

std::optional<std::string> read_source_text(const std::string& path, std::optional<uid_t> required_owner) {
  constexpr off_t kMaxFileBytes = 64 << 20;
  constexpr std::size_t kMaxLines = 1'000'000;
  const Result<FileDescriptor> file = open_regular_file(path);
  struct stat status{};
  // Files in /proc can be endless, but report a size of 0.
  if (!file || ::fstat(file->get(), &status) != 0 || status.st_size == 0 || status.st_size > kMaxFileBytes) return {};
  if (status.st_uid != required_owner.value_or(status.st_uid)) return {};
  std::string text(status.st_size, '\0');
  if (::read(file->get(), text.data(), text.size()) != status.st_size) return {};
  if (text.find('\0') != std::string::npos || std::cmp_greater(std::ranges::count(text, '\n'), kMaxLines)) return {};
  return text;
}

std::optional<uid_t> required_source_owner(uid_t debug_file_owner) {
  const bool is_trusted = debug_file_owner == 0 || debug_file_owner == starting_user();
  return is_trusted ? std::nullopt : std::optional(debug_file_owner);
}

bool is_newer_than_build(const std::string& path, const std::string& debug_file) {
  struct stat source{};
  struct stat build{};
  return ::stat(path.c_str(), &source) == 0 && ::stat(debug_file.c_str(), &build) == 0 &&
         source.st_mtime > build.st_mtime;
}

std::string digest_of_source(std::string_view text) {
  sha256_ctx hash{};
  sha256_init(&hash);
  sha256_update(&hash, text.size(), as_bytes(text).data());
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&hash, digest.size(), digest.data());
  return std::string(as_text(digest));
}

}  // namespace cfgprof
