#include "analysis/recover/program.h"

#include "analysis/recover/cfg_builder.h"
#include "analysis/recover/describe.h"
#include "analysis/recover/flow_tracer.h"
#include "analysis/recover/function_table.h"
#include "analysis/recover/return_analysis.h"

namespace cfgprof {

struct Program::State {
  State(ElfImage image, const Isa& isa) : table(std::move(image), isa), returns(table) {}

  FunctionTable table;
  ReturnAnalysis returns;
};

Program::Program(std::unique_ptr<State> state) : state_(std::move(state)) {}
Program::Program(Program&& other) noexcept = default;
Program& Program::operator=(Program&& other) noexcept = default;
Program::~Program() = default;

Result<Program> Program::open(ElfImage image) {
  const Isa* isa = find_isa(image.architecture());
  if (isa == nullptr) {
    return fail("{} is for {}, and cfgprof recovers control flow only from x86-64 code", image.path(),
                image.machine_name());
  }
  return Program(std::make_unique<State>(std::move(image), *isa));
}

const ElfImage& Program::image() const { return state_->table.image(); }
std::size_t Program::function_count() const { return state_->table.size(); }
ElfAddress Program::address_of(FunctionId id) const { return state_->table.address_of(id); }
std::string Program::name_of(FunctionId id) const { return state_->table.name_of(id); }
std::optional<FunctionId> Program::function_at(ElfAddress inside) const { return state_->table.function_at(inside); }
std::span<const ElfRange> Program::parts_of(FunctionId id) const { return state_->table.parts_of(id); }
void Program::add_names(std::map<ElfAddress, std::string> symbols) { state_->table.add_names(std::move(symbols)); }
void Program::describe(FunctionProfile& profile) const { describe_function(state_->table, profile); }

std::string_view Program::symbol_of(FunctionId id) const {
  const CodePiece& head = state_->table.head_of(id);
  return head.kind == CodePiece::Kind::PltStub ? std::string_view{} : head.name;
}

std::optional<std::string_view> Program::import_of(FunctionId id) const {
  const CodePiece& head = state_->table.head_of(id);
  return head.kind == CodePiece::Kind::PltStub ? std::optional(head.name) : std::nullopt;
}

Destination Program::destination_of(ElfAddress transfer) const {
  const std::optional<DecodedInstruction> decoded = state_->table.decode_at(transfer);
  return decoded ? state_->table.destination_of(*decoded) : Destination{};
}

std::optional<ElfAddress> Program::address_used_by(ElfAddress instruction) const {
  const std::optional<DecodedInstruction> decoded = state_->table.decode_at(instruction);
  return decoded ? decoded->fixed_address() : std::nullopt;
}

Result<Cfg> Program::recover(FunctionId id, std::span<const ObservedJump> observed) const {
  ASSIGN_OR_RETURN(const FunctionFlow flow, trace_flow(state_->table, state_->returns, id, observed));
  Cfg cfg = build_cfg(state_->table.isa(), flow, state_->table.head_of(id).range);
  if (!cfg.block_at(cfg.address)) return fail("the file does not hold its code");
  cfg.name = name_of(id);
  cfg.symbol = symbol_of(id);
  cfg.architecture = image().architecture();
  return cfg;
}

}  // namespace cfgprof
