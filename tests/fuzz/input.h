#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/bytes/bytes.h"
#include "base/files/file.h"

namespace cfgprof::test {

/// libFuzzer takes the abort for a finding.
inline void require(bool condition, const char* rule) {
  if (condition) return;
  std::ignore = std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

inline FileDescriptor file_holding(ByteView bytes) {
  Result<FileDescriptor> file = make_memory_file("input");
  require(file && write_all(file->get(), as_text(bytes)) && ::lseek(file->get(), 0, SEEK_SET) == 0,
          "the input can be put in a file");
  return std::move(*file);
}

}  // namespace cfgprof::test
