#include "ingest/jit/jit_names.h"

#include <sys/stat.h>

#include "base/clocks.h"
#include "base/log.h"

namespace cfgprof {
namespace {

std::pair<dev_t, ino_t> inode_of_open(const FileDescriptor& file) {
  struct stat status{};
  ::fstat(file.get(), &status);
  return {status.st_dev, status.st_ino};
}

std::size_t memory_of(const CompiledCode& code) {
  std::size_t bytes = code.bytes.size() + (code.lines.size() * sizeof(CompiledCode::Line));
  for (const std::string& file : code.files) bytes += file.size();
  return bytes;
}

}  // namespace

void JitNames::set_file(FileDescriptor file) {
  if (inode_of_open(file) != inode_of_open(file_)) forget();
  file_ = std::move(file);
}

JitNames::Version JitNames::version() const {
  struct stat status{};
  ::fstat(file_.get(), &status);
  return {static_cast<std::uint64_t>(status.st_size), to_duration(status.st_mtim)};
}

Timestamp JitNames::modified() const { return Timestamp(version().modified); }

void JitNames::forget() {
  index_.clear();
  cursor_ = {};
  scanned_ = {};
}

void JitNames::warn(std::string_view cause) {
  if (!std::exchange(has_warned_, true))
    log_warning("some JIT code stays unnamed, because of {}: {}", description_, cause);
}

bool JitNames::catch_up(std::span<const JitQuery> queries, const JitLookup& lookup) {
  earliest_asked_ = earliest_of(queries);
  const Version present = version();
  if (present == scanned_) return true;
  if (present.size == scanned_.size) forget();  // it was written, and yet it has not grown
  for (bool has_more = true; has_more;) {
    if (monotonic_time() > lookup.deadline) return false;
    Result<JitScan> scan = request_jit_scan(lookup.parser, file_.get(), format_, cursor_);
    if (!scan) {
      warn(scan.error().message);
      return false;
    }
    if (!scan->damage.empty()) warn(scan->damage);
    has_more = scan->has_more;
    cursor_ = scan->next;
    index_.add(std::move(*scan));
    // Shrinking by more than is needed keeps it rare.
    const std::size_t kept = lookup.max_entries - (lookup.max_entries / 8);
    if (index_.size() > lookup.max_entries && !index_.shrink(kept, queries)) {
      warn(fmt::format("it has more than {} functions at once", kept));
    }
    if (lookup.make_room) lookup.make_room(*this);
  }
  scanned_ = present;
  return true;
}

std::vector<const JitEntry*> JitNames::find(std::span<const JitQuery> queries, const JitLookup& lookup) {
  // The part that was not scanned may have other code at any address.
  if (!has_file() || queries.empty() || !catch_up(queries, lookup)) return std::vector<const JitEntry*>(queries.size());
  if (is_final_ && cursor_.position < scanned_.size) warn("its end is cut off");
  return index_.find(queries);
}

std::vector<NamedFunction> JitNames::read(std::span<const JitEntry> entries, JitLookup& lookup) {
  std::vector<NamedFunction> named;
  while (named.size() < entries.size()) {
    Result<std::vector<JitFunction>> functions =
        request_jit_functions(lookup.parser, file_.get(), format_, entries.subspan(named.size()),
                              lookup.code_bytes_left > 0 ? lookup.architecture : Architecture::Unknown);
    if (!functions) {
      warn(functions.error().message);
      break;
    }
    for (auto& [name, code] : *functions) {
      if (lookup.code_bytes_left == 0) code = {};
      lookup.code_bytes_left -= std::min(lookup.code_bytes_left, memory_of(code));
      NamedFunction& function = named.emplace_back();
      function.start = function_slot(name, code.bytes);
      function.name = std::move(name);
      if (!code.bytes.empty()) function.code = std::make_shared<CompiledCode>(std::move(code));
    }
  }
  named.resize(entries.size());
  return named;
}

}  // namespace cfgprof
