#pragma once

#include <dlfcn.h>

#include <string>
#include <string_view>

#include "base/result.h"

namespace cfgprof {

/// A library that is loaded only once it is needed, and then stays. A linked one would take start-up time and up to
/// 2 MB in the collector and in each of its children.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* file_name)
      : handle_(::dlopen(file_name, RTLD_NOW | RTLD_LOCAL)), failure_(handle_ == nullptr ? ::dlerror() : "") {}

  [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

  /// Fails unless the library is loaded, with the loader's reason and the packages that have it.
  [[nodiscard]] Result<> require(std::string_view purpose, std::string_view deb, std::string_view rpm) const {
    if (is_loaded()) return {};
    return fail(
        "{} needs a library: {}. A release has it in lib/cfgprof; for a build from source, apt install {} or dnf "
        "install {}",
        purpose, failure_, deb, rpm);
  }

  /// Null if the library is missing, or lacks the function.
  template <typename Function>
  Function* find(const char* name) const {
    return handle_ != nullptr ? reinterpret_cast<Function*>(::dlsym(handle_, name)) : nullptr;
  }

 private:
  void* handle_;
  std::string failure_;
};

}  // namespace cfgprof

/// A function of the library, with the type that its header gives it.
#define LIBRARY_FUNCTION(library, name) (library).find<decltype(name)>(#name)
