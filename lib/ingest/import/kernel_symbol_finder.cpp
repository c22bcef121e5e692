#include "ingest/import/kernel_symbol_finder.h"

#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>

#include "binary/debug/debug_search.h"

namespace cfgprof {
namespace {

KernelSymbols symbols_in(const std::string& path) {
  return open_regular_file(path).map(KernelSymbols::read).value_or(KernelSymbols());
}

/// The notes hold the build-id as plain bytes.
bool is_running_build(const std::string& build_id) {
  return !build_id.empty() &&
         to_hex(as_bytes(read_file("/sys/kernel/notes").value_or(""))).find(build_id) != std::string::npos;
}

bool is_running_release(const std::string& release) {
  utsname system{};
  return ::uname(&system) == 0 && release == static_cast<const char*>(system.release);
}

}  // namespace

Result<> check_kernel_symbols(const std::string& path) {
  ASSIGN_OR_RETURN(const FileDescriptor file, open_regular_file(path));
  if (!KernelSymbols::read(file).empty()) return {};
  return fail("{} has no addresses of functions; copy /proc/kallsyms as root, or give the kernel's System.map", path);
}

bool find_kernel_symbols(const KernelSymbolPlaces& places, const std::string& recording, const RecordedKernel& kernel,
                         KernelNames& names) {
  // Each boot loads the kernel at another address, so the same address is a sign of the same build.
  const auto use = [&](KernelSymbols symbols, bool is_same_build) {
    const std::optional<RuntimeAddress> text = symbols.address_of(kernel.text_symbol);
    if (symbols.empty() || (!is_same_build && text != kernel.text)) return false;
    names.set_symbols(std::move(symbols), text && raw(kernel.text) != 0 ? kernel.text - *text : 0);
    return true;
  };
  if (!places.given.empty()) return use(symbols_in(places.given), true);
  // As `perf record --kcore` leaves it.
  if (use(symbols_in(std::filesystem::path(recording).parent_path() / "kcore_dir/kallsyms"), false)) return true;

  const bool is_running =
      kernel.build_id.empty() ? is_running_release(kernel.release) : is_running_build(kernel.build_id);
  if (places.running && is_running && use(KernelSymbols::read(*places.running), !kernel.build_id.empty())) return true;
  return !kernel.build_id.empty() && std::ranges::any_of(kallsyms_candidates(kernel.build_id),
                                                         [&](const auto& path) { return use(symbols_in(path), true); });
}

}  // namespace cfgprof
