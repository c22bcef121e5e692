#include "collect/process/address_space.h"

#include "base/files/path.h"
#include "base/text_fields.h"
#include "collect/process/file_identity.h"

namespace cfgprof {
namespace {

constexpr std::string_view kDeleted = " (deleted)";

ModuleKind kind_of(std::string_view path) {
  if (path == "[vdso]") return ModuleKind::Vdso;
  // Besides "//anon" and "[heap]": the kernel names shared and huge anonymous memory after files that do not exist.
  // .NET maps its compiled code from a file in memory.
  const bool anonymous = path.empty() || path.starts_with('[') || path == "//anon" || path == "/dev/zero" ||
                         path == "/anon_hugepage" || path.starts_with("/SYSV") || path == "/memfd:doublemapper";
  return anonymous ? ModuleKind::Anonymous : ModuleKind::File;
}

Backing backing_of(const MapRecord& record, ModuleKind kind) {
  constexpr std::uint64_t kHugePageSize = 2 << 20;
  if (kind == ModuleKind::Anonymous) return raw(record.range.start) <= INT64_MAX ? Backing::Memory : Backing::File;
  // A memfd counts as deleted, and a file of hugetlbfs is mapped in whole huge pages.
  const bool is_huge = (raw(record.range.start) | raw(record.range.end)) % kHugePageSize == 0;
  const bool is_in_memory = has_virtual_device(record.file) && (record.path.ends_with(kDeleted) || is_huge);
  return kind == ModuleKind::File && is_in_memory ? Backing::Memory : Backing::File;
}

}  // namespace

Mapping Mapping::of(const MapRecord& record) {
  std::string_view path = record.path;
  if (path.ends_with(kDeleted)) path.remove_suffix(kDeleted.size());
  const ModuleKind kind = kind_of(path);
  auto code = std::make_shared<MappedCode>(MappedCode{
      .path = std::string(kind == ModuleKind::Anonymous ? kAnonymousName : path),
      .kind = kind,
      .file = record.file,
      .build_id = {record.build_id.begin(), record.build_id.end()},
      .backing = backing_of(record, kind),
  });
  FileOffset offset = record.offset;
  if (kind == ModuleKind::Vdso) offset = {};
  if (kind == ModuleKind::Anonymous) offset = FileOffset{raw(record.range.start)};
  return {.range = record.range, .offset = offset, .code = std::move(code)};
}

std::optional<pid_t> pid_of_jitdump(std::string_view path) {
  constexpr std::string_view kPrefix = "jit-";
  constexpr std::string_view kSuffix = ".dump";
  const std::string_view name = file_name(path);
  if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) return std::nullopt;
  return parse_number<pid_t>(name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size()));
}

void AddressSpace::add(Mapping mapping) {
  const auto [start, end] = mapping.range;
  if (start >= end) return;
  if (!first_code_) first_code_ = mapping.code;
  if (pid_of_jitdump(mapping.code->path)) jitdump_ = mapping;
  if (mapping.code->path.ends_with("/libjvm.so")) maps_jvm_ = true;
  // The kernel's own [vsyscall] page is anonymous too.
  if (mapping.code->kind == ModuleKind::Anonymous && raw(start) <= INT64_MAX) may_hold_jit_code_ = true;
  const bool is_memory = mapping.code->backing == Backing::Memory;
  auto next = by_end_.upper_bound(start);
  while (next != by_end_.end() && next->second.range.start < end) {
    Mapping& old = next->second;
    const bool held_file =
        old.code->backing == Backing::Memory ? old.code->replaces_file : old.code->kind == ModuleKind::File;
    if (is_memory && held_file) mapping.code->replaces_file = true;
    if (old.range.start < start) by_end_.emplace(start, Mapping{{old.range.start, start}, old.offset, old.code});
    if (old.range.end > end) {
      old.offset = old.offset_of(end);
      old.range.start = end;
      break;
    }
    next = by_end_.erase(next);
  }
  may_hold_copies_ = may_hold_copies_ || is_memory;
  has_replaced_files_ = has_replaced_files_ || mapping.code->replaces_file;
  by_end_.emplace(end, std::move(mapping));
}

const Mapping* AddressSpace::find(RuntimeAddress address) const {
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.range.contains(address) ? &found->second : nullptr;
}

}  // namespace cfgprof
