#include "binary/elf/demangle.h"

#include <demangle.h>

#include <csetjmp>

#include "binary/elf/llvm_demangle.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxSymbolBytes = 16384;
constexpr std::size_t kMaxDemangledBytes = 65536;

struct DemangledName {
  std::string text;
  std::jmp_buf give_up;
};

// With back-references a short symbol can expand to an enormous name, and libiberty offers no way to stop but longjmp.
void append(const char* piece, std::size_t size, void* context) {
  auto& output = *static_cast<DemangledName*>(context);
  // NOLINTNEXTLINE(*-err52-cpp,*-setjmp-longjmp)
  if (output.text.size() + size > kMaxDemangledBytes) std::longjmp(output.give_up, 1);
  output.text.append(piece, size);
}

using Demangler = int (*)(const char*, int, demangle_callbackref, void*);

bool try_demangler(Demangler demangler, const char* symbol, DemangledName& output) {
  output.text.clear();
  // NOLINTNEXTLINE(*-err52-cpp,*-setjmp-longjmp): only C frames are skipped
  if (setjmp(output.give_up) != 0) return false;
  return demangler(symbol, DMGL_PARAMS | DMGL_ANSI, append, &output) != 0;
}

/// Clang can make a static function's name unique with a hash of its file's path, in 38 or so digits.
std::string without_unique_suffix(std::string_view symbol) {
  constexpr std::string_view kMark = ".__uniq.";
  std::string name(symbol);
  if (const std::size_t mark = name.find(kMark); mark != std::string::npos) {
    name.erase(mark, name.find_first_not_of("0123456789", mark + kMark.size()) - mark);
  }
  return name;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  const bool mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
  if (!mangled || symbol.size() > kMaxSymbolBytes) return std::string(symbol);
  const std::string terminated = without_unique_suffix(symbol);
  DemangledName output{};
  // Rust goes first, since its legacy symbols are valid C++ ones too.
  for (const Demangler demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    if (!try_demangler(demangler, terminated.c_str(), output)) continue;
    // A recent libiberty prints a function's constraint, where the matching of names expects it to end.
    if (output.text.find(" requires ") == std::string::npos) return std::move(output.text);
    return demangle_with_llvm(terminated, kMaxDemangledBytes).value_or(std::move(output.text));
  }
  // libiberty lags behind Clang, and refuses C++ symbols of over 1,024 bytes.
  return demangle_with_llvm(terminated, kMaxDemangledBytes).value_or(std::string(symbol));
}

}  // namespace cfgprof
