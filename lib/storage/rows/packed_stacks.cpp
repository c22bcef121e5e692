#include "storage/rows/packed_stacks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxUnpackedStackBytes = 128 * kMaxTreeFrames;
constexpr std::size_t kMaxTreeDepth = kMaxStackDepth + 2;  // with the thread, and the mark of a truncated stack
constexpr std::size_t kMinFramesForOwnBlocks = 512;        // below this, a Huffman table for each column does not pay
constexpr float kMaxStackWeight = std::numeric_limits<float>::max();

// A frame's *place* is its thread's number if it has no parent. Otherwise it is one of these, or a later number.
constexpr std::uint64_t kTruncatedPlace = 0;
constexpr std::uint64_t kFoldedPlace = 1;
constexpr std::uint64_t kFirstCodePlace = 2;

enum StackColumn : std::uint8_t { Parents, Places, Counts, Weights, kStackColumns };

std::int64_t bits_of_weight(double weight) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(std::min<double>(weight, kMaxStackWeight)));
}

std::int64_t bits_of_usual_weight(std::uint64_t count, float mean_weight) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(count) * mean_weight);
}

std::vector<CodeLocation> distinct_locations(const StackTree& tree) {
  std::vector<CodeLocation> locations;
  for (const StackFrame& frame : tree.frames) {
    if (frame.kind == FrameKind::Code) locations.push_back(frame.at);
  }
  std::ranges::sort(locations);
  locations.erase(std::ranges::unique(locations).begin(), locations.end());
  return locations;
}

/// Returns the modules, in the order of their lists of offsets.
std::vector<ModuleIndex> write_locations(ByteWriter& out, std::span<const CodeLocation> locations) {
  std::vector<ModuleIndex> modules;
  for (const CodeLocation at : locations) {
    if (modules.empty() || modules.back() != at.module) modules.push_back(at.module);
  }
  out.varint(modules.size());
  for (const ModuleIndex module : modules) {
    const auto own = std::ranges::equal_range(locations, module, {}, &CodeLocation::module);
    out.varint(own.size());
    for (FileOffset previous{}; const CodeLocation at : own) out.varint(at.offset - std::exchange(previous, at.offset));
  }
  return modules;
}

std::vector<CodeLocation> read_locations(ByteReader& in, std::span<const ModuleIndex> modules) {
  if (in.varint("number of modules") != modules.size()) in.reject("stacks have the wrong number of modules");
  std::vector<CodeLocation> locations;
  for (const ModuleIndex module : modules) {
    FileOffset offset{};
    for (std::size_t left = in.count("number of offsets"); left > 0 && in.ok(); --left) {
      offset = offset + in.varint("offset");
      locations.push_back({module, offset});
    }
  }
  return locations;
}

std::uint64_t place_of(const StackFrame& frame, std::span<const CodeLocation> locations) {
  if (frame.kind == FrameKind::Thread) return raw(frame.at.offset);
  if (frame.kind != FrameKind::Code) return frame.kind == FrameKind::Truncated ? kTruncatedPlace : kFoldedPlace;
  return kFirstCodePlace + (std::ranges::lower_bound(locations, frame.at) - locations.begin());
}

void read_parents(ByteReader& in, std::span<StackFrame> frames) {
  std::vector<std::uint16_t> depths(frames.size(), 1);
  for (std::size_t position = 0; position < frames.size() && in.ok(); ++position) {
    const std::uint64_t distance = in.varint("parent");
    if (distance > position) {
      in.reject("a frame's parent does not exist");
    } else if (distance != 0) {
      frames[position].parent = static_cast<std::uint32_t>(position - distance);
      depths[position] = static_cast<std::uint16_t>(depths[position - distance] + 1);
      if (depths[position] > kMaxTreeDepth) in.reject("a stack is too deep");
    }
  }
}

void read_places(ByteReader& in, StackTree& tree, std::span<const CodeLocation> locations) {
  for (StackFrame& frame : tree.frames) {
    const std::uint64_t place = in.varint("place");
    if (frame.parent == StackFrame::kNoParent) {
      frame.kind = FrameKind::Thread;
      frame.at.offset = FileOffset{place};
      if (place >= tree.threads.size()) in.reject("a stack's thread does not exist");
    } else if (place == kTruncatedPlace) {
      frame.kind = FrameKind::Truncated;
      if (tree.frames[frame.parent].kind != FrameKind::Thread) in.reject("a stack is truncated in its middle");
    } else if (place == kFoldedPlace) {
      frame.kind = FrameKind::Folded;
    } else if (place - kFirstCodePlace < locations.size()) {
      frame.at = locations[place - kFirstCodePlace];
    } else {
      in.reject("a frame's code does not exist");
    }
    if (!in.ok()) return;
  }
}

void read_tallies(ByteReader& in, std::span<StackFrame> frames, float mean_weight) {
  std::vector<StackFrame*> innermost;
  for (StackFrame& frame : frames) {
    const std::uint64_t stored = in.varint("count");
    if (stored == 0) continue;
    frame.count = stored - 1;
    innermost.push_back(&frame);
  }
  for (StackFrame* frame : innermost) {
    const std::uint64_t bits = static_cast<std::uint64_t>(bits_of_usual_weight(frame->count, mean_weight)) +
                               static_cast<std::uint64_t>(in.signed_varint("weight"));
    // As integers, the bits of infinities, NaNs and negative floats are all above those of the largest float.
    if (bits > std::bit_cast<std::uint32_t>(kMaxStackWeight)) in.reject("a weight is not a positive number");
    if (!in.ok()) return;
    frame->weight = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
}

}  // namespace

PackedStacks pack_stacks(const StackTree& tree) {
  PackedStacks packed;
  ByteWriter out;
  out.varint(tree.threads.size());
  for (const std::string& name : tree.threads) out.text(name);
  const std::vector<CodeLocation> locations = distinct_locations(tree);
  packed.modules = write_locations(out, locations);

  double sampled_weight = 0;
  for (const StackFrame& frame : tree.frames) {
    packed.total += {.count = frame.count, .weight = frame.weight};
    if (frame.count != 0) sampled_weight += frame.weight;
  }
  const auto mean_weight = static_cast<float>(
      std::min<double>(sampled_weight / std::max(static_cast<double>(packed.total.count), 1.0), kMaxStackWeight));
  out.varint(tree.frames.size());
  out.write(mean_weight);

  std::array<ByteWriter, kStackColumns> columns;
  for (std::size_t position = 0; position < tree.frames.size(); ++position) {
    const StackFrame& frame = tree.frames[position];
    columns[Parents].varint(frame.kind == FrameKind::Thread ? 0 : position - frame.parent);
    columns[Places].varint(place_of(frame, locations));
    const bool is_innermost = frame.count != 0 || frame.weight != 0;
    const std::uint64_t count = std::min(frame.count, UINT64_MAX - 1);
    columns[Counts].varint(is_innermost ? count + 1 : 0);
    if (!is_innermost) continue;
    columns[Weights].signed_varint(bits_of_weight(frame.weight) - bits_of_usual_weight(count, mean_weight));
  }
  std::vector<std::size_t> cuts;
  for (const ByteWriter& column : columns) {
    if (tree.frames.size() >= kMinFramesForOwnBlocks) cuts.push_back(out.view().size());
    out.append(column.view());
  }
  packed.bytes = compress(out.view(), cuts);
  return packed;
}

Result<StackTree> unpack_stacks(ByteView packed, std::span<const ModuleIndex> modules) {
  ASSIGN_OR_RETURN(const Bytes plain, decompress(packed, kMaxUnpackedStackBytes));
  ByteReader in(plain);
  const auto bounded_count = [&](std::string_view field) -> std::size_t {
    const std::size_t count = in.count(field);
    if (count > kMaxTreeFrames) in.reject("a tree of stacks is too large");
    return in.ok() ? count : 0;
  };
  StackTree tree;
  tree.threads.resize(bounded_count("number of threads"));
  for (std::string& name : tree.threads) name = in.text("thread");
  const std::vector<CodeLocation> locations = read_locations(in, modules);
  tree.frames.resize(bounded_count("number of frames"));
  const auto mean_weight = in.read<float>("mean weight");
  read_parents(in, tree.frames);
  read_places(in, tree, locations);
  read_tallies(in, tree.frames, mean_weight);
  if (in.remaining() != 0) in.reject("stacks are followed by other bytes");
  RETURN_IF_ERROR(in.status());
  return tree;
}

Result<Evidence> evidence_of_stacks(std::map<Source, StackSum> sums,
                                    const std::function<Result<Module>(ModuleIndex)>& module_at) {
  Evidence evidence;
  std::map<ModuleIndex, ModuleIndex> moves;
  for (auto& [source, sum] : sums) {
    const EvidenceGroup& group = evidence.groups.emplace_back(EvidenceGroup{.source = source, .stacks = sum.take()});
    for (const StackFrame& frame : group.stacks.frames) {
      if (frame.kind == FrameKind::Code) moves.try_emplace(frame.at.module);
    }
  }
  // In the order of their identities, so that all stores give the same answer.
  std::vector<std::pair<Module, ModuleIndex>> modules;
  for (const auto& [old, moved] : moves) {
    ASSIGN_OR_RETURN(Module module, module_at(old));
    modules.emplace_back(std::move(module), old);
  }
  std::ranges::sort(modules, {}, [](const auto& each) -> const std::string& { return each.first.identity; });
  for (auto& [module, old] : modules) {
    moves[old] = module_index(evidence.modules.size());
    evidence.modules.push_back(std::move(module));
  }
  for (EvidenceGroup& group : evidence.groups) {
    StackAccumulator moved;
    moved.add(std::exchange(group.stacks, {}),
              [&](CodeLocation at) { return CodeLocation{moves[at.module], at.offset}; });
    group.stacks = moved.take();
  }
  return evidence;
}

}  // namespace cfgprof
