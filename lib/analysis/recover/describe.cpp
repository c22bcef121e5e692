#include "analysis/recover/program.h"
#include "binary/elf/demangle.h"

namespace cfgprof {
namespace {

/// Disassembles one function, and names the functions that its instructions and edges refer to.
class Describer {
 public:
  Describer(const FunctionTable& table, const Cfg& cfg)
      : table_(table), cfg_(cfg), self_(table.function_at(cfg.address)) {}

  [[nodiscard]] std::string line_for(const Instruction& instruction, const DecodedInstruction& decoded) const {
    const CodeView code = code_in(table_.image(), {instruction.address, instruction.end()});
    if (code.bytes.empty()) return "(bad)";
    std::string text = table_.isa().disassemble(code.bytes, ElfAddress{cfg_.shown(code.start)});
    if (table_.has_lost_target(decoded)) text = text.substr(0, text.rfind(' ')) + " outside";
    if (const CodePatch* patch = cfg_.patch_at(instruction.address)) return text + note_on(*patch);
    // In a JIT's function, a direct target is either lost, or is shown as an offset already.
    const bool is_direct = decoded.is_direct_jump() || decoded.kind() == InstructionKind::Call;
    if (is_direct && table_.image().named_functions()) return text;
    if (decoded.is_direct_jump()) return labelled(text, jump_label(decoded.target()));
    if (decoded.kind() == InstructionKind::Call) return labelled(text, name_at(decoded.target()));
    const std::optional<ElfAddress> address = decoded.fixed_address();
    if (!address) return text;
    if (table_.image().named_functions()) {
      return table_.function_at(*address) == self_ ? fmt::format("{}  # {:#x}", text, cfg_.shown(*address)) : text;
    }
    const std::string bound = name_of(table_.destination_in(*address));
    return labelled(fmt::format("{}  # {:#x}", text, raw(*address)),
                    bound.empty() ? name_at(*address) : bound + "@got");
  }

  [[nodiscard]] std::string target_of(const Edge& edge) const {
    if (edge.to) return {};
    if (edge.target) return name_at(*edge.target);
    const ElfAddress last = cfg_.instructions_of(edge.from).back().address;
    if (edge.kind == EdgeKind::Exception || cfg_.patch_at(last) != nullptr) return {};
    return name_of(table_.destination_of(last));
  }

 private:
  [[nodiscard]] std::string note_on(const CodePatch& patch) const {
    const bool sometimes = patch.kind != InstructionKind::Nop && patch.taken_share < 1;
    std::string note = fmt::format("  # patched: {}ran as a {}", sometimes ? "at times " : "", patch.ran_as());
    if (!patch.target) return note;
    if (table_.image().named_functions()) return labelled(note + " to", jump_label(*patch.target));
    return labelled(fmt::format("{} to {:#x}", note, raw(*patch.target)), jump_label(*patch.target));
  }

  static std::string labelled(const std::string& text, const std::string& label) {
    return label.empty() ? text : fmt::format("{} <{}>", text, label);
  }

  [[nodiscard]] std::string offset_in(FunctionId function, ElfAddress address) const {
    const ElfAddress start = table_.part_holding(function, address).value_or(ElfRange{}).start;
    std::string_view suffix = table_.is_warm(start) ? ".warm" : ".cold";
    if (table_.is_detour(start)) suffix = ".veneer";
    const std::string_view part = start == table_.address_of(function) ? "" : suffix;
    return address == start ? std::string(part) : fmt::format("{}+{:#x}", part, address - start);
  }

  [[nodiscard]] std::string name_at(ElfAddress address) const {
    const std::optional<FunctionId> function = table_.function_at(address);
    return function ? table_.name_of(*function) + offset_in(*function, address) : std::string();
  }

  /// A jump within the function shows only its offset, since a C++ name would fill the line.
  [[nodiscard]] std::string jump_label(ElfAddress target) const {
    const bool inside = self_ && table_.function_at(target) == self_ && target != cfg_.address;
    return inside ? offset_in(*self_, target) : name_at(target);
  }

  [[nodiscard]] std::string name_of(const Destination& destination) const {
    if (!destination.import.empty()) return demangle(destination.import);
    return destination.address ? name_at(*destination.address) : std::string();
  }

  const FunctionTable& table_;
  const Cfg& cfg_;
  std::optional<FunctionId> self_;
};

}  // namespace

void Program::describe(FunctionProfile& profile) const {
  const Describer describer(*this, profile.cfg);
  profile.disassembly.clear();
  profile.edge_targets.clear();
  const std::vector<DecodedInstruction> code = decode_all(profile.cfg.instructions);
  for (std::size_t i = 0; i < code.size(); ++i) {
    profile.disassembly.push_back(describer.line_for(profile.cfg.instructions[i], code[i]));
  }
  for (const Edge& edge : profile.cfg.edges) profile.edge_targets.push_back(describer.target_of(edge));
}

}  // namespace cfgprof
