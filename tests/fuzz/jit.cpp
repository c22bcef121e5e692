// Any bytes as a perf map and as a jitdump, from the scan to each function's name, code and lines.

#include <algorithm>

#include "binary/jit/jit_file.h"
#include "input.h"

namespace cfgprof::test {
namespace {

void read_entry(int file, JitFormat format, const JitEntry& entry) {
  const std::optional<JitFunction> function = read_jit_function(file, format, entry, Architecture::X86_64);
  if (!function) return;
  const CompiledCode& code = function->code;
  require(!function->name.empty() && function->name.size() <= kMaxJitNameBytes,
          "a function has a name of bounded size");
  require(code.bytes.empty() || code.bytes.size() == entry.size, "code is whole or absent");
  require(std::ranges::is_sorted(code.lines, {}, &CompiledCode::Line::offset), "lines are in order");
  for (const CompiledCode::Line& line : code.lines) {
    require(line.offset < code.bytes.size() && line.file < code.files.size(), "a line is in the code, and has a file");
  }
}

/// Returns the number of entries from `cursor` on.
std::size_t scan_to_end(const FileDescriptor& file, JitFormat format, JitCursor& cursor) {
  std::size_t entries = 0;
  for (bool has_more = true; has_more;) {
    const Result<JitScan> scan = scan_jit_file(file.get(), format, cursor);
    require(scan && !scan->was_rewritten, "a file that only grows is not taken for a new one");
    require(!scan->has_more || scan->next.position > cursor.position, "a scan moves on");
    for (const JitEntry& entry : scan->entries) read_entry(file.get(), format, entry);
    entries += scan->entries.size();
    has_more = scan->has_more;
    cursor = scan->next;
  }
  return entries;
}

void read_as(JitFormat format, ByteView bytes) {
  const FileDescriptor whole = file_holding(bytes);
  JitCursor at_once;
  JitCursor in_halves;
  const std::size_t in_first_half = scan_to_end(file_holding(bytes.first(bytes.size() / 2)), format, in_halves);
  require(in_first_half + scan_to_end(whole, format, in_halves) == scan_to_end(whole, format, at_once),
          "a file has the same entries however it is cut into writes");
}

}  // namespace
}  // namespace cfgprof::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cfgprof::test::read_as(cfgprof::JitFormat::PerfMap, {data, size});
  cfgprof::test::read_as(cfgprof::JitFormat::Jitdump, {data, size});
  return 0;
}
