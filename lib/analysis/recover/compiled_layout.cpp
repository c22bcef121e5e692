#include "analysis/recover/compiled_layout.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

/// More entries would only make the search for a function's address slower.
constexpr std::size_t kMaxEntriesCompared = 64;

/// Decodes a JIT's function from its start, around its jump tables, until only data are left.
class LayoutSweep {
 public:
  LayoutSweep(const Isa& isa, CodeView code) : isa_(isa), view_(code), end_(code.start + code.bytes.size()) {}

  CompiledLayout run() && {
    CompiledLayout layout{.first_exit = end_};
    for (ElfAddress start = view_.start; start < end_;) {
      const auto [end, exits] = sweep_from(start);
      layout.instructions.push_back({start, end});
      if (exits) layout.first_exit = code_[*exits].address();
      // V8's baseline compiler puts a table right after its jump, and its optimiser puts them all at the end.
      if (exits || end == end_ || !is_jumped_past(end)) break;
      start = read_table(end);
    }
    for (const ElfAddress table : tables_) read_table(table);
    layout.ran_at = ran_at();
    return layout;
  }

 private:
  /// Stops at a table, at the end, or after the function's exits, the first of which it also returns.
  std::pair<ElfAddress, std::optional<std::size_t>> sweep_from(ElfAddress start) {
    ElfAddress at = start;
    for (; at < table_from(at); at = code_.back().end()) {
      const DecodedInstruction next = isa_.decode(view_.bytes.subspan(at - view_.start, table_from(at) - at), at);
      if (next.kind() != InstructionKind::IndirectCall) {
        if (const std::optional<std::size_t> exits = exits_so_far(false)) return {at, exits};
      }
      code_.push_back(next);
      note_references();
    }
    return {at, exits_so_far(true)};
  }

  /// The start of the next table, or else the end of the bytes.
  [[nodiscard]] ElfAddress table_from(ElfAddress at) const {
    const auto table = tables_.lower_bound(at);
    return table != tables_.end() ? *table : end_;
  }

  [[nodiscard]] bool is_jumped_past(ElfAddress at) const { return jumped_to_.lower_bound(at) != jumped_to_.end(); }

  void note_references() {
    const DecodedInstruction& last = code_.back();
    if (last.is_direct_jump() && ElfRange{view_.start, end_}.contains(last.target())) jumped_to_.insert(last.target());
    if (last.kind() != InstructionKind::IndirectJump || code_.size() < 2) return;
    const std::optional<ElfAddress> table = code_[code_.size() - 2].fixed_address();
    if (table && ElfRange{last.end(), end_}.contains(*table)) tables_.insert(*table);
  }

  /// Notes a table's entries, and returns its end: the first word that is too far from them to lead into this function.
  /// That is always past its start.
  ElfAddress read_table(ElfAddress table) {
    const ElfAddress limit = table_from(table + 1);
    ByteReader reader(view_.bytes.subspan(table - view_.start, limit - table));
    std::optional<std::uint64_t> first;
    while (reader.remaining() >= sizeof(RuntimeAddress)) {
      const ElfAddress at = table + reader.position();
      const auto entry = reader.read<std::uint64_t>("table entry");
      first = first.value_or(entry);
      if (std::max(entry, *first) - std::min(entry, *first) >= view_.bytes.size()) return at;
      if (entries_.size() < kMaxEntriesCompared) entries_.insert(entry);
    }
    return first ? table + reader.position() : limit;
  }

  /// The first of the indirect calls that end the code so far, if they are the function's exits: no instruction falls
  /// into them, no jump leads past them, and either nothing follows or two neighbours are the same call.
  [[nodiscard]] std::optional<std::size_t> exits_so_far(bool is_at_end) const {
    const auto before_padding = [&](std::size_t end) {
      while (end > 0 && code_[end - 1].is_padding() && code_[end - 1].falls_through()) --end;
      return end;
    };
    const std::size_t end = is_at_end ? before_padding(code_.size()) : code_.size();
    std::size_t first = end;
    bool repeats = false;
    for (; first > 0 && code_[first - 1].kind() == InstructionKind::IndirectCall; --first) {
      repeats = repeats || (first < end && code_[first - 1].first == code_[first].first);
    }
    if (first == end || (!repeats && !is_at_end)) return std::nullopt;
    const std::size_t body = before_padding(first);
    return body == 0 || code_[body - 1].falls_through() || is_jumped_past(code_[end - 1].end()) ? std::nullopt
                                                                                                : std::optional(first);
  }

  /// The addresses that only a jump can reach, or that one does.
  [[nodiscard]] std::set<ElfAddress> block_starts() const {
    std::set<ElfAddress> starts = jumped_to_;
    bool is_fallen_into = true;
    for (const DecodedInstruction& instruction : code_) {
      if (!is_fallen_into) starts.insert(instruction.address());
      if (!instruction.is_padding() || is_fallen_into) is_fallen_into = instruction.falls_through();
    }
    return starts;
  }

  /// The one aligned address at which every entry of the tables would be an instruction, and most would start a block.
  [[nodiscard]] std::optional<RuntimeAddress> ran_at() const {
    if (entries_.size() < 2) return std::nullopt;
    const std::set<ElfAddress> starts = block_starts();
    std::optional<RuntimeAddress> best;
    std::size_t most = entries_.size() / 2;
    for (const DecodedInstruction& lowest : code_) {
      const std::uint64_t base = *entries_.begin() - (lowest.address() - view_.start);
      if (base % isa_.traits().function_alignment != 0) continue;
      const auto address_of = [&](std::uint64_t entry) { return view_.start + (entry - base); };
      const auto is_instruction = [&](std::uint64_t entry) {
        return std::ranges::binary_search(code_, address_of(entry), {}, &DecodedInstruction::address);
      };
      if (!std::ranges::all_of(entries_, is_instruction)) continue;
      const std::size_t fitting =
          std::ranges::count_if(entries_, [&](std::uint64_t entry) { return starts.contains(address_of(entry)); });
      if (fitting >= most) best = fitting > most ? std::optional(RuntimeAddress{base}) : std::nullopt;
      most = std::max(most, fitting);
    }
    return best;
  }

  const Isa& isa_;
  CodeView view_;
  ElfAddress end_;
  std::vector<DecodedInstruction> code_;
  std::set<ElfAddress> jumped_to_;
  std::set<ElfAddress> tables_;
  std::set<std::uint64_t> entries_;  // the first few of the tables
};

}  // namespace

CompiledLayout layout_of_compiled(const Isa& isa, CodeView code) { return LayoutSweep(isa, code).run(); }

}  // namespace cfgprof
