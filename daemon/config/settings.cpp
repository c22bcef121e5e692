#include "daemon/config/settings.h"

#include <grp.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/files/file.h"
#include "base/process/environment.h"
#include "serve/access.h"

namespace cfgprof {
namespace {

using SecretReader = Result<std::string> (*)(const std::string&);

std::string credentials_folder() { return environment("CREDENTIALS_DIRECTORY"); }

/// systemd 252 gives ExecReload's --check-config the path of the credentials folder, but not access to its contents.
bool are_credentials_hidden() {
  std::error_code unreadable;
  return !credentials_folder().empty() && (std::filesystem::is_empty(credentials_folder(), unreadable) || unreadable);
}

Result<std::string> read_regular(const std::string& path, SecretReader read) {
  RETURN_IF_ERROR(open_regular_file(path));  // a pipe could block a reload for ever
  return read(path);
}

/// Absent if no file is named and there is no such credential.
Result<std::optional<std::string>> read_secret(const std::string& path, const std::string& credential,
                                               SecretReader read) {
  if (!path.empty()) return read_regular(path, read);
  // Cache credentials, since they cannot change while the unit runs, and a reload must not lose one.
  static std::map<std::string, std::string> known;
  if (const auto found = known.find(credential); found != known.end()) return found->second;
  const std::string file = credentials_folder() + '/' + credential;
  std::error_code unreadable;
  if (credentials_folder().empty() || !std::filesystem::exists(file, unreadable)) return std::nullopt;
  ASSIGN_OR_RETURN(std::string secret, read_regular(file, read));
  return known[credential] = std::move(secret);
}

}  // namespace

Result<> read_secrets(Settings& settings) {
  NetworkSettings& network = settings.network;
  if (network.listen) {
    ASSIGN_OR_RETURN(network.token, read_secret(settings.token_file, "listen-token", read_token));
    if (!network.token && !network.listen->is_loopback() && !are_credentials_hidden()) {
      return fail(
          "listening on {} takes a token, since other machines reach it. Set `token_file` or --token-file, give the "
          "unit the credential listen-token, or listen on 127.0.0.1",
          network.listen->host);
    }
  }
  if (network.ships()) {
    ClickHouseAccess& server = network.shipping.server;
    ASSIGN_OR_RETURN(const auto password,
                     read_secret(settings.password_file, "clickhouse-password", read_password_file));
    server.password = password.value_or("");
    if (!server.ca_file.empty()) RETURN_IF_ERROR(open_regular_file(server.ca_file));
  }
  return {};
}

bool runs_as_service() {
  if (std::getenv("STATE_DIRECTORY") != nullptr) return true;
  const group* known = ::getgrnam("cfgprof");
  return known != nullptr && known->gr_gid == ::getegid();
}

}  // namespace cfgprof
