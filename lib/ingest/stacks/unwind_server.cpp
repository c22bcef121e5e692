#include "ingest/stacks/unwind_server.h"

#include <algorithm>

#include "binary/unwind/stack_walk.h"

namespace cfgprof {
namespace {

/// In all files together. With libdw's share, each takes about 100 bytes.
constexpr std::size_t kMaxCachedRules = 24'000;
constexpr std::size_t kMaxLookupsWithMappedPages = 32;

}  // namespace

Result<Bytes> UnwindServer::answer(ByteView bytes, FileDescriptor file) {
  ByteReader request(bytes);
  const auto kind = request.read<UnwindRequest>("request");
  if (kind == UnwindRequest::Share) {
    ASSIGN_OR_RETURN(shared_, map_shared_area(file));
    return {};
  }
  if (!shared_) return fail("it has been restarted");
  Result<Bytes> reply;
  if (kind == UnwindRequest::Unwind) {
    reply = unwind(request);
  } else if (const auto id = request.read<UnwindFileId>("file"); kind == UnwindRequest::Open) {
    shared_->file_in_use = id;
    // A file that is no binary has its warning from whatever stores its code.
    files_[id] = ElfImage::open(std::move(file), "").and_then(FrameRules::open).value_or(nullptr);
  } else {
    files_.erase(id);
    damaged_.erase(id);
  }
  shared_->file_in_use = kFileNotOpenedYet;
  return reply;
}

Result<Bytes> UnwindServer::unwind(ByteReader& request) {
  std::vector<std::vector<CodeMapping>> spaces(request.count("spaces"));
  for (std::vector<CodeMapping>& space : spaces) {
    space.resize(request.count("mappings"));
    for (CodeMapping& mapping : space) mapping = request.read<CodeMapping>("mapping");
  }
  ByteWriter reply;
  for (std::size_t jobs = request.count("jobs"); jobs > 0; --jobs) {
    const std::uint64_t space = request.varint("space");
    const auto architecture = request.read<Architecture>("architecture");
    const auto registers = request.read<RegisterValues>("registers");
    const auto stack = request.read<FileRange>("stack");
    unwind_one(spaces.at(space),
               {registers, ByteView(shared_->stacks).subspan(raw(stack.start), stack.size()), architecture}, reply);
    limit_mapped_pages();
  }
  reply.varint(newly_damaged_.size());
  for (const UnwindFileId file : std::exchange(newly_damaged_, {})) reply.write(file);
  limit_cached_rules();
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
    shared_->file_in_use = mapping->file;
    FrameRules* rules = mapping->file == kFileUnusable ? nullptr : files_[mapping->file].get();
    if (rules != nullptr && (used.empty() || used.back() != mapping->file)) used.push_back(mapping->file);
    return PlaceInFile{rules, mapping->offset + (address - mapping->range.start)};
  };
  const Isa* isa = find_isa(thread.architecture);
  const UnwoundStack stack = isa != nullptr ? walk_stack(thread, isa->traits().frame_registers, find_place)
                                            : UnwoundStack{.end = StackEnd::NoRules};
  for (const UnwindFileId file : used) {
    if (files_[file]->is_damaged() && damaged_.insert(file).second) newly_damaged_.insert(file);
  }

  reply.write(needed);
  if (raw(needed) != 0) return;
  reply.write(stack.end);
  reply.varint(stack.callers.size());
  for (const RuntimeAddress caller : stack.callers) reply.write(caller);
}

void UnwindServer::limit_mapped_pages() {
  std::size_t lookups = 0;
  for (const auto& [id, rules] : files_) lookups += rules ? rules->lookups() : 0;
  if (lookups < kMaxLookupsWithMappedPages) return;
  for (const auto& [id, rules] : files_) {
    if (rules && rules->lookups() > 0) rules->release_pages();
  }
}

void UnwindServer::limit_cached_rules() {
  std::size_t cached = 0;
  for (const auto& [id, rules] : files_) cached += rules ? rules->cached_rules() : 0;
  if (cached < kMaxCachedRules) return;
  for (const auto& [id, rules] : files_) {
    if (rules) rules->forget_rules();
  }
}

}  // namespace cfgprof
