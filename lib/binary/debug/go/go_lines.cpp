#include "binary/debug/go/go_lines.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/files/audience.h"
#include "base/numbering.h"

namespace cfgprof {
namespace {

/// Whether the trees of the first few functions with inlined code make sense when read from `data`.
bool holds_inline_trees(const GoTable& table, ByteView data) {
  constexpr std::size_t kMaxFunctions = 500;
  constexpr std::size_t kTrees = 8;
  std::size_t trees = 0;
  for (std::size_t i = 0; i < std::min(table.function_count(), kMaxFunctions) && trees < kTrees; ++i) {
    const GoFunction function(table, data, i);
    const std::optional<ElfAddress> inlined = function.first_inlined();
    if (!inlined) continue;
    if (!function.frame_at(*inlined)) return false;
    ++trees;
  }
  return trees > 0;
}

/// The field `gofunc` of the runtime's `moduledata` points to the trees. Its offset is 304 in Go 1.19 and 320 in 1.26,
/// and nothing in the table says when it moves, so this tries the fields around there.
ByteView find_function_data(const ElfImage& image, const Relocations& relocations, ElfAddress module_data,
                            const GoTable& table) {
  constexpr std::uint64_t kFirstField = 304;
  constexpr std::uint64_t kLastField = 384;
  for (std::uint64_t field = kFirstField; field <= kLastField; field += sizeof(ElfAddress)) {
    const std::optional<ElfAddress> address = relocations.read_pointer(image, module_data + field);
    if (address && holds_inline_trees(table, image.bytes_from(*address))) return image.bytes_from(*address);
  }
  return {};
}

/// Builds the SourceMap of one list of instructions.
class GoMapBuilder {
 public:
  /// Null for code in no function of Go's.
  void add_instruction(const GoFunction* function, ElfAddress address) {
    map_.position_of.push_back(function != nullptr ? position_at(*function, address) : std::nullopt);
  }

  SourceMap finish() && { return map_.empty() ? SourceMap{} : std::move(map_); }

 private:
  /// A call is decoded once, however many instructions lie below it.
  std::optional<std::uint32_t> position_at(const GoFunction& function, ElfAddress address) {
    std::vector<std::pair<ElfAddress, GoFunction::Frame>> chain;  // innermost first, up to a known position
    std::optional<ElfAddress> at = address;
    for (; at && !known_.contains(*at); at = chain.back().second.call) {
      const std::optional<GoFunction::Frame> frame = function.frame_at(*at);
      if (!frame) {
        known_[*at] = std::nullopt;
        break;
      }
      chain.emplace_back(*at, *frame);
    }
    std::optional<std::uint32_t> position = at ? known_[*at] : std::nullopt;
    const bool is_broken = at && !position;
    for (; !chain.empty(); chain.pop_back()) {
      if (!is_broken) position = position_index(chain.back().second, position);
      known_[chain.back().first] = position;
    }
    return position;
  }

  std::uint32_t position_index(const GoFunction::Frame& frame, std::optional<std::uint32_t> call) {
    const auto [file, is_new_file] = files_(frame.file);
    if (is_new_file) map_.files.emplace_back(frame.file);
    const auto [function, is_new_function] = functions_({frame.function, frame.start_line});
    if (is_new_function) {
      const std::string name(frame.function);
      map_.functions.push_back({.name = name, .linkage_name = name, .file = file, .line = frame.start_line});
    }
    const auto [position, is_new] = positions_({function, file, frame.line, call.value_or(UINT32_MAX)});
    if (is_new) map_.positions.push_back({.function = function, .file = file, .line = frame.line, .inlined_at = call});
    return position;
  }

  std::map<ElfAddress, std::optional<std::uint32_t>> known_;
  Numbering<std::string_view> files_{0};
  Numbering<std::pair<std::string_view, std::uint32_t>> functions_{0};
  Numbering<std::array<std::uint32_t, 4>> positions_{0};
  SourceMap map_;
};

}  // namespace

std::optional<GoLines> GoLines::read(const ElfImage& image) {
  const Isa* isa = find_isa(image.architecture());
  const std::optional<GoTable> table = isa != nullptr ? GoTable::find(image, *isa) : std::nullopt;
  if (!table) return std::nullopt;
  GoLines lines(*table);
  const Relocations relocations(image, *isa);
  if (const std::optional<ElfAddress> module_data = table->module_data(image, relocations)) {
    lines.function_data_ = find_function_data(image, relocations, *module_data, *table);
  }
  return lines;
}

std::optional<GoLines> GoLines::find(const ElfImage& image, std::span<const std::string> paths) {
  std::optional<GoLines> own = read(image);
  if (!own) return std::nullopt;
  std::vector<std::string> places{image.path()};
  std::ranges::remove_copy(paths, std::back_inserter(places), image.path());
  for (const std::string& path : places) {
    Result<FileDescriptor> descriptor = open_regular_file(path);
    struct stat status{};
    if (!descriptor || ::fstat(descriptor->get(), &status) != 0) continue;
    Result<ElfImage> file = ElfImage::open(std::move(*descriptor), path);
    // An edit of comments leaves the code as it was, but the identity also covers the lines.
    if (!file || file->module().identity != image.module().identity || file->code_hash() != image.code_hash()) continue;
    std::optional<GoLines> lines = read(*file);
    if (!lines) continue;
    note_shown_file(path);
    lines->file_ = std::make_unique<const ElfImage>(std::move(*file));
    lines->owner_ = status.st_uid;
    return lines;
  }
  return own;
}

SourceMap GoLines::map(std::span<const Instruction> instructions) const {
  GoMapBuilder builder;
  std::optional<GoFunction> function;
  for (const Instruction& instruction : instructions) {
    if (!function || !function->range().contains(instruction.address)) {
      function.reset();
      if (const auto index = table_.function_at(instruction.address)) function.emplace(table_, function_data_, *index);
    }
    builder.add_instruction(function ? &*function : nullptr, instruction.address);
  }
  return std::move(builder).finish();
}

}  // namespace cfgprof
