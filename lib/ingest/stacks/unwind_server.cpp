#include "ingest/stacks/unwind_server.h"

#include <sys/mman.h>

#include <algorithm>

#include "binary/unwind/stack_walk.h"

namespace cfgprof {
namespace {

/// In all files together. With libdw's share, each takes about 100 bytes.
constexpr std::size_t kMaxCachedRules = 32'000;

}  // namespace

Result<Bytes> UnwindServer::answer(ByteView bytes, FileDescriptor file) {
  ByteReader request(bytes);
  const auto kind = request.read<UnwindRequest>("request");
  Result<Bytes> reply;
  if (kind == UnwindRequest::Unwind) {
    reply = unwind(request);
  } else if (kind == UnwindRequest::Watch) {
    void* shared = ::mmap(nullptr, sizeof(UnwindFileId), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (shared != MAP_FAILED) file_in_use_ = static_cast<UnwindFileId*>(shared);
  } else if (const auto id = request.read<UnwindFileId>("file"); kind == UnwindRequest::Open) {
    *file_in_use_ = id;
    // A file that is no binary has its warning from whatever stores its code.
    files_[id] = ElfImage::open(std::move(file), "").and_then(FrameRules::open).value_or(nullptr);
  } else {
    files_.erase(id);
    damaged_.erase(id);
  }
  *file_in_use_ = kFileNotOpenedYet;
  return reply;
}

Result<Bytes> UnwindServer::unwind(ByteReader& request) {
  std::vector<std::vector<CodeMapping>> spaces(request.count("spaces"));
  for (std::vector<CodeMapping>& space : spaces) {
    space.resize(request.count("mappings"));
    for (CodeMapping& mapping : space) {
      mapping = request.read<CodeMapping>("mapping");
      if (mapping.file > kFileUnusable && !files_.contains(mapping.file)) return fail("it has been restarted");
    }
  }
  ByteWriter reply;
  for (std::size_t jobs = request.count("jobs"); jobs > 0; --jobs) {
    const std::uint64_t space = request.varint("space");
    const ThreadState thread{request.read<RegisterValues>("registers"), as_bytes(request.text("stack"))};
    unwind_one(spaces.at(space), thread, reply);
  }
  reply.varint(newly_damaged_.size());
  for (const UnwindFileId file : std::exchange(newly_damaged_, {})) reply.write(file);
  limit_memory();
  return reply.take();
}

void UnwindServer::unwind_one(std::span<const CodeMapping> space, const ThreadState& thread, ByteWriter& reply) {
  RuntimeAddress needed{};
  std::vector<UnwindFileId> used;
  const auto find_place = [&](RuntimeAddress address) -> std::optional<PlaceInFile> {
    const auto mapping = std::ranges::upper_bound(space, address, {}, [](const auto& each) { return each.range.end; });
    if (raw(needed) != 0 || mapping == space.end() || !mapping->range.contains(address)) return std::nullopt;
    if (mapping->file == kFileNotOpenedYet) {
      needed = address;
      return std::nullopt;
    }
    *file_in_use_ = mapping->file;
    FrameRules* rules = mapping->file == kFileUnusable ? nullptr : files_[mapping->file].get();
    if (rules != nullptr && (used.empty() || used.back() != mapping->file)) used.push_back(mapping->file);
    return PlaceInFile{rules, mapping->offset + (address - mapping->range.start)};
  };
  const UnwoundStack stack = walk_stack(thread, host_isa().traits().frame_registers, find_place);
  for (const UnwindFileId file : used) {
    if (files_[file]->is_damaged() && damaged_.insert(file).second) newly_damaged_.insert(file);
  }

  reply.write(needed);
  if (raw(needed) != 0) return;
  reply.write(stack.end);
  reply.varint(stack.callers.size());
  for (const RuntimeAddress caller : stack.callers) reply.write(caller);
}

void UnwindServer::limit_memory() {
  std::size_t cached = 0;
  for (const auto& [id, rules] : files_) cached += rules ? rules->cached_rules() : 0;
  for (const auto& [id, rules] : files_) {
    if (!rules) continue;
    if (cached > kMaxCachedRules) rules->forget_rules();
    rules->release_pages();
  }
}

}  // namespace cfgprof
