#include "binary/jit/jit_file.h"

#include <functional>

#include "binary/jit/jitdump.h"
#include "binary/jit/perf_map.h"

namespace cfgprof {
namespace {

std::uint64_t fingerprint_before(FileWindow& file, std::uint64_t position) {
  const std::uint64_t size = std::min<std::uint64_t>(position, 4096);
  return std::hash<std::string_view>()(as_text(file.at(position - size, size)));
}

}  // namespace

Result<JitScan> scan_jit_file(int file, JitFormat format, const JitCursor& cursor) {
  FileWindow window(file, /*read_ahead=*/std::size_t{64} << 10);
  if (window.file_size() > kMaxJitFileBytes) return fail("it is over the limit of {} GiB", kMaxJitFileBytes >> 30);
  JitScan scan;
  scan.was_rewritten = cursor.position != 0 && (cursor.position > window.file_size() ||
                                                fingerprint_before(window, cursor.position) != cursor.fingerprint);
  if (!scan.was_rewritten) scan.next = cursor;
  (format == JitFormat::PerfMap ? scan_perf_map : scan_jitdump)(window, scan);
  scan.next.fingerprint = fingerprint_before(window, scan.next.position);
  return scan;
}

std::optional<JitFunction> read_jit_function(int file, JitFormat format, const JitEntry& entry,
                                             Architecture architecture) {
  FileWindow window(file, /*read_ahead=*/0);
  return format == JitFormat::PerfMap ? read_perf_map_function(window, entry)
                                      : read_jitdump_function(window, entry, architecture);
}

}  // namespace cfgprof
