#include "serve/access.h"

#include <fcntl.h>
#include <nettle/base64.h>
#include <nettle/memops.h>

#include <algorithm>
#include <array>

#include "base/files/file.h"
#include "base/text.h"
#include "base/text_fields.h"
#include "serve/listen_address.h"
#include "serve/peer_user.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMinTokenBytes = 16;
constexpr std::size_t kMaxTokenBytes = 1024;

/// Empty if the text is not base64.
std::string decode_base64(std::string_view text) {
  std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
  std::size_t size = 0;
  base64_decode_ctx context{};
  base64_decode_init(&context);
  const bool is_valid = base64_decode_update(&context, &size, reinterpret_cast<std::uint8_t*>(bytes.data()),
                                             text.size(), text.data()) == 1;
  return bytes.substr(0, is_valid ? size : 0);
}

/// Compares in constant time, which does not reveal how much of a guess was right.
bool same_secret(std::string_view guess, std::string_view secret) {
  return guess.size() == secret.size() && memeql_sec(guess.data(), secret.data(), secret.size()) == 1;
}

/// Whether an Authorization header holds the token: as `Bearer`, or, for browsers, as the password of `Basic`.
bool carries_token(std::string_view authorization, std::string_view token) {
  const std::string scheme = lower_case(authorization.substr(0, authorization.find(' ')));
  const std::string_view credentials = trimmed(authorization.substr(scheme.size()));
  if (scheme == "bearer") return same_secret(credentials, token);
  if (scheme != "basic") return false;
  const std::string pair = decode_base64(credentials);
  const std::size_t colon = pair.find(':');
  return colon != std::string::npos && same_secret(std::string_view(pair).substr(colon + 1), token);
}

}  // namespace

Result<std::string> read_token(const std::string& path) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_file(path, O_RDONLY));
  std::array<char, 2 * kMaxTokenBytes> bytes{};
  const ssize_t size = ::read(file.get(), bytes.data(), bytes.size());
  if (size < 0) return fail_errno("cannot read the token in {}", path);
  std::string_view token(bytes.data(), size);
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; token.starts_with(kByteOrderMark))
    token.remove_prefix(kByteOrderMark.size());
  token = trimmed(token);
  const bool is_plain = std::ranges::all_of(token, [](unsigned char letter) { return std::isgraph(letter) != 0; });
  if (!is_plain || token.size() < kMinTokenBytes || token.size() > kMaxTokenBytes) {
    return fail(
        "{} must hold a token of {} to {} ASCII characters without spaces; make one with "
        "`(umask 077; head -c 24 /dev/urandom | base64 > FILE)`",
        path, kMinTokenBytes, kMaxTokenBytes);
  }
  return std::string(token);
}

Result<> admit(const Access& access, const Caller& caller, const std::string& path) {
  if (access.token) {
    // The Host header needs no check: a browser sends the token only to the site for which it was typed.
    if (access.paths_for_all_users.contains(path) || carries_token(caller.authorization_header, *access.token))
      return {};
    return fail("Send the server's token as `Authorization: Bearer TOKEN`, or as the password.");
  }
  if (!is_loopback_authority(caller.host_header)) {
    return fail("This server answers only under the names localhost, 127.0.0.1 and [::1].");
  }
  if (access.paths_for_all_users.contains(path)) return {};
  const std::optional<uid_t> user = peer_user(caller.socket);
  if (user && access.users.contains(*user)) return {};
  return fail("This server answers only the user who runs it. To share it, start it with a token.");
}

}  // namespace cfgprof
