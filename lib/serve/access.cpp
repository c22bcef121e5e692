#include "serve/access.h"

#include <fcntl.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/files/file.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMinToken = 16;
constexpr std::size_t kMaxToken = 1024;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// As far as it is base64.
std::string decode_base64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  unsigned held = 0;
  for (const char digit : text.substr(0, text.find_first_not_of(kDigits))) {
    bits = bits << 6U | static_cast<unsigned>(kDigits.find(digit));
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes.push_back(static_cast<char>(bits >> held));
  }
  return bytes;
}

/// How long it takes does not tell how much of a guess was right.
bool same_secret(std::string_view guess, std::string_view secret) {
  if (guess.size() != secret.size()) return false;
  volatile int difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference = difference | (guess[i] ^ secret[i]);
  return difference == 0;
}

}  // namespace

Result<std::string> read_token(const std::string& path) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_file(path, O_RDONLY));
  std::array<char, 2 * kMaxToken> bytes{};
  const ssize_t size = ::read(file.get(), bytes.data(), bytes.size());
  if (size < 0) return fail_errno("cannot read the token in {}", path);
  std::string_view token(bytes.data(), size);
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; token.starts_with(kMark)) token.remove_prefix(kMark.size());
  token = trimmed(token);
  const bool is_plain = std::ranges::all_of(token, [](unsigned char letter) { return std::isgraph(letter) != 0; });
  if (!is_plain || token.size() < kMinToken || token.size() > kMaxToken) {
    return fail(
        "{} must hold a token of {} to {} ASCII characters without spaces; make one with "
        "`(umask 077; head -c 24 /dev/urandom | base64 > FILE)`",
        path, kMinToken, kMaxToken);
  }
  return std::string(token);
}

bool shows_token(std::string_view authorization, std::string_view token) {
  const std::string scheme(authorization.substr(0, authorization.find(' ')));
  const std::string_view shown = trimmed(authorization.substr(scheme.size()));
  if (::strcasecmp(scheme.c_str(), "Bearer") == 0) return same_secret(shown, token);
  if (::strcasecmp(scheme.c_str(), "Basic") != 0) return false;
  const std::string pair = decode_base64(shown);
  const std::size_t colon = pair.find(':');
  return colon != std::string::npos && same_secret(std::string_view(pair).substr(colon + 1), token);
}

}  // namespace cfgprof
