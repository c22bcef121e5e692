#include "binary/debug/pseudo_probes.h"

#include <nettle/md5.h>

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

#include "base/bytes/byte_reader.h"
#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

// The bits of a probe's byte of flags.
constexpr std::uint8_t kTypeBits = 0x0f;
constexpr std::uint8_t kNamesSymbol = 0x20;
constexpr std::uint8_t kHasDiscriminator = 0x40;
constexpr std::uint8_t kIsRelative = 0x80;

/// LLVM identifies a function by the first eight bytes of its name's MD5.
std::uint64_t id_of(std::string_view name) {
  md5_ctx context{};
  md5_init(&context);
  md5_update(&context, name.size(), as_bytes(name).data());
  std::array<std::uint8_t, sizeof(std::uint64_t)> digest{};
  md5_digest(&context, digest.size(), digest.data());
  return std::bit_cast<std::uint64_t>(digest);
}

/// Decodes the sections .pseudo_probe_desc and .pseudo_probe.
class ProbeDecoder {
 public:
  explicit ProbeDecoder(const ElfImage& image) {
    for (const CodeSymbol& symbol : read_code_symbols(image)) {
      auto& start = starts_.try_emplace(id_of(symbol.name), symbol.address).first->second;
      if (start != symbol.address) start.reset();
    }
  }

  Result<> read_functions(ByteView section) {
    ByteReader reader(section);
    while (reader.remaining() > 0 && reader.ok()) {
      const auto id = reader.read<std::uint64_t>("function id");
      const auto checksum = reader.read<std::uint64_t>("checksum");
      const std::string_view name = reader.text("name");
      if (functions_.try_emplace(id, table_.functions.size()).second) {
        table_.functions.push_back({std::string(name), checksum});
      }
    }
    return reader.status();
  }

  Result<> read_trees(ByteView section) {
    ByteReader reader(section);
    std::vector<OpenScope> path;
    while ((reader.remaining() > 0 || !path.empty()) && reader.ok()) {
      if (path.empty()) {
        path.push_back(read_scope(reader, {}));
      } else if (path.back().calls_left == 0) {
        path.pop_back();
      } else if (path.size() > kMaxInlineDepth) {
        reader.reject(fmt::format("functions are inlined more than {} deep", kMaxInlineDepth));
      } else {
        --path.back().calls_left;
        const auto call = static_cast<std::uint32_t>(reader.varint("inlined call"));
        path.push_back(read_scope(reader, {.parent = path.back().scope, .call = call}));
      }
    }
    return reader.status();
  }

  ProbeTable finish() && {
    std::ranges::stable_sort(table_.probes, {}, &ProbeTable::Probe::address);
    return std::move(table_);
  }

 private:
  /// A scope whose inlined calls are still being read.
  struct OpenScope {
    std::uint32_t scope = 0;
    std::size_t calls_left = 0;
  };

  [[nodiscard]] std::optional<ElfAddress> start_of(std::uint64_t id) const {
    const auto found = starts_.find(id);
    return found != starts_.end() ? found->second : std::nullopt;
  }

  OpenScope read_scope(ByteReader& reader, ProbeTable::Scope scope) {
    const auto id = reader.read<std::uint64_t>("function id");
    const auto function = functions_.find(id);
    if (function == functions_.end()) {
      reader.reject("a function is not described");
      return {};
    }
    scope.function = static_cast<std::uint32_t>(function->second);
    if (!scope.parent) last_address_ = start_of(id);
    std::size_t probes = reader.count("number of probes");
    const OpenScope open{static_cast<std::uint32_t>(table_.scopes.size()), reader.count("number of inlined calls")};
    table_.scopes.push_back(scope);
    for (; probes > 0 && reader.ok(); --probes) read_probe(reader, open.scope);
    return open;
  }

  void read_probe(ByteReader& reader, std::uint32_t scope) {
    const auto number = static_cast<std::uint32_t>(reader.varint("probe number"));
    const auto flags = reader.read<std::uint8_t>("probe flags");
    if ((flags & kIsRelative) != 0) {
      const auto distance = static_cast<std::uint64_t>(reader.signed_leb128("probe distance"));
      if (last_address_) last_address_ = *last_address_ + distance;
    } else {
      const auto value = reader.read<std::uint64_t>("probe address");
      last_address_ = (flags & kNamesSymbol) != 0 ? start_of(value) : ElfAddress{value};
    }
    if ((flags & kHasDiscriminator) != 0) reader.varint("discriminator");
    if (!last_address_ || (flags & kNamesSymbol) != 0) return;
    table_.probes.push_back(
        {.address = *last_address_, .scope = scope, .number = number, .is_call = (flags & kTypeBits) != 0});
  }

  std::unordered_map<std::uint64_t, std::optional<ElfAddress>> starts_;  // absent if several functions have the name
  std::unordered_map<std::uint64_t, std::size_t> functions_;
  std::optional<ElfAddress> last_address_;
  ProbeTable table_;
};

}  // namespace

bool has_pseudo_probes(const ElfImage& image) { return image.section_named(".pseudo_probe") != nullptr; }

Result<ProbeTable> read_pseudo_probes(const ElfImage& image) {
  const Section* trees = image.section_named(".pseudo_probe");
  const Section* functions = image.section_named(".pseudo_probe_desc");
  if (trees == nullptr || functions == nullptr || trees->bytes.empty() || image.section_named(".symtab") == nullptr) {
    return fail("{} is stripped", image.path());
  }
  ProbeDecoder decoder(image);
  const Result<> read =
      decoder.read_functions(functions->bytes).and_then([&] { return decoder.read_trees(trees->bytes); });
  if (!read) return fail("the pseudo-probes of {} are damaged: {}", image.path(), read.error().message);
  return std::move(decoder).finish();
}

}  // namespace cfgprof
