#include "binary/debug/debuginfod.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "base/files/file.h"
#include "base/process/environment.h"
#include "base/shared_library.h"

namespace cfgprof {
namespace {

struct Client;
// A length of 0 says that the build-id is in hex.
using FindDebugFile = int(Client*, const char* build_id, int length, char** copy);
using FindSourceFile = int(Client*, const char* build_id, int length, const char* path, char** copy);

/// The library is loaded on demand, as libdw does, so that other commands do not pay for starting libcurl and TLS.
const SharedLibrary& debuginfod_library() {
  static const SharedLibrary library("libdebuginfod.so.1");
  return library;
}

template <typename Find, typename... Key>
Result<std::string> fetch(const char* name, Key... key) {
  if (!debuginfod_is_configured()) return fail("DEBUGINFOD_URLS is not set");
  const SharedLibrary& library = debuginfod_library();
  RETURN_IF_ERROR(library.require("debuginfod", "libdebuginfod1", "elfutils-debuginfod-client"));
  auto* const begin = library.find<Client*()>("debuginfod_begin");
  auto* const end = library.find<void(Client*)>("debuginfod_end");
  auto* const find = library.find<Find>(name);
  const std::unique_ptr<Client, void (*)(Client*)> client(begin(), end);
  if (!client) return fail("debuginfod's client did not start");
  char* copy = nullptr;
  const int outcome = find(client.get(), key..., &copy);
  if (outcome == -ENOENT) return fail("no debuginfod server has it");
  if (outcome < 0) return fail_with_code(-outcome, "debuginfod failed");
  const FileDescriptor unused(outcome);
  const std::unique_ptr<char, void (*)(void*)> owned(copy, std::free);
  return std::string(copy);
}

/// The default cache folder, as debuginfod-client-config(7) describes it.
std::string default_cache() {
  const std::string home = environment("HOME");
  if (std::string old = home + "/.debuginfod_client_cache"; ::access(old.c_str(), F_OK) == 0) return old;
  return environment("XDG_CACHE_HOME", home + "/.cache") + "/debuginfod_client";
}

}  // namespace

std::optional<std::string> make_debuginfod_cache() {
  const std::string cache = environment("DEBUGINFOD_CACHE_PATH", default_cache());
  for (const std::string& folder : {cache.substr(0, cache.rfind('/')), cache}) ::mkdir(folder.c_str(), S_IRWXU);
  return ::access(cache.c_str(), F_OK) == 0 ? std::optional(cache) : std::nullopt;
}

void use_debuginfod_cache(const std::string& folder) { ::setenv("DEBUGINFOD_CACHE_PATH", folder.c_str(), 1); }

bool debuginfod_is_configured() { return environment("DEBUGINFOD_URLS").find_first_not_of(' ') != std::string::npos; }

Result<std::string> fetch_debug_file(const std::string& build_id) {
  return fetch<FindDebugFile>("debuginfod_find_debuginfo", build_id.c_str(), 0);
}

Result<std::string> fetch_source_file(const std::string& build_id, const std::string& path) {
  return fetch<FindSourceFile>("debuginfod_find_source", build_id.c_str(), 0, path.c_str());
}

}  // namespace cfgprof
