#include "storage/clickhouse/access.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/files/file.h"
#include "base/text.h"
#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::string_view kUrlForm = "http[s]://[USER@]HOST:PORT[/DATABASE]";

/// Whether the text has only letters, digits and these other characters.
bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](unsigned char each) {
    return std::isalnum(each) != 0 || punctuation.find(static_cast<char>(each)) != std::string_view::npos;
  });
}

bool is_host_and_port(std::string_view text) {
  const bool is_ipv6 = text.starts_with('[');
  const std::size_t colon = text.find(':', is_ipv6 ? text.find(']') : 0);
  const std::string_view host = text.substr(0, colon);
  if (host.empty() || !is_made_of(host, is_ipv6 ? "[]:." : ".-_") || is_ipv6 != host.ends_with(']')) return false;
  return colon == std::string_view::npos || parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0) != 0;
}

}  // namespace

bool is_url(std::string_view database) {
  const std::size_t scheme_end = database.find("://");
  return scheme_end != std::string_view::npos && is_made_of(trimmed(database.substr(0, scheme_end)), "+:");
}

bool url_holds_password(std::string_view url) {
  if (const std::size_t scheme_end = url.find("://"); scheme_end != std::string_view::npos)
    url.remove_prefix(scheme_end + 3);
  // The last @, since a password may hold any character.
  const std::size_t at = url.rfind('@');
  return (at != std::string_view::npos && url.find(':') < at) || lower_case(url).find("password=") != std::string::npos;
}

Result<ClickHouseUrl> parse_clickhouse_url(std::string_view url) {
  url = trimmed(url);
  const std::size_t scheme_end = url.find("://");
  const std::string scheme = lower_case(url.substr(0, scheme_end));
  std::string_view rest = scheme_end == std::string_view::npos ? url : url.substr(scheme_end + 3);
  const std::size_t at = rest.rfind('@');
  const std::string_view user = at == std::string_view::npos ? "" : rest.substr(0, at);
  if (url_holds_password(url)) {
    return fail(
        "the URL holds a password, which others could see; put it in a file, and name that in "
        "CFGPROF_CLICKHOUSE_PASSWORD_FILE or in cfgprofd's configuration");
  }
  if (scheme_end == std::string_view::npos || (scheme != "http" && scheme != "https")) {
    return fail("give the URL of ClickHouse's HTTP interface, usually on port 8123 or 8443, as {}", kUrlForm);
  }
  if (at != std::string_view::npos) rest.remove_prefix(at + 1);
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const std::size_t slash = rest.rfind('/');
  const std::string_view server = rest.substr(0, slash);
  const std::string_view database = slash == std::string_view::npos ? "cfgprof" : rest.substr(slash + 1);
  if (!is_host_and_port(server.substr(0, server.find('/'))) || !is_made_of(server, "[]:.-_/~") ||
      !is_made_of(database, "_-") || !is_made_of(user, "_-.+@")) {
    return fail("a ClickHouse URL is {}, with no options; the database's name may hold letters, digits, _ and -",
                kUrlForm);
  }
  return ClickHouseUrl{fmt::format("{}://{}/", scheme, server), std::string(user), std::string(database)};
}

Result<> check_clickhouse_url(std::string_view url) {
  RETURN_IF_ERROR(parse_clickhouse_url(url));
  return {};
}

Result<std::string> read_password_file(const std::string& path) {
  ASSIGN_OR_RETURN(std::string password, read_file(path));
  if (password.starts_with("\xEF\xBB\xBF")) password.erase(0, 3);
  password.erase(password.find_last_not_of("\r\n") + 1);
  if (password.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    return fail("{} must hold the password alone, as one line of UTF-8", path);
  }
  return password;
}

Result<ClickHouseAccess> access_from_environment(const std::string& url) {
  ClickHouseAccess access{.url = url};
  if (const char* path = std::getenv("CFGPROF_CLICKHOUSE_CA_FILE")) access.ca_file = path;
  if (const char* path = std::getenv("CFGPROF_CLICKHOUSE_PASSWORD_FILE"); path != nullptr && *path != '\0') {
    Result<std::string> password = read_password_file(path);
    // The message does not quote the variable, which may hold the password itself by mistake.
    if (!password)
      return fail("CFGPROF_CLICKHOUSE_PASSWORD_FILE must name a readable file with the password as its one line");
    access.password = std::move(*password);
  }
  return access;
}

}  // namespace cfgprof
