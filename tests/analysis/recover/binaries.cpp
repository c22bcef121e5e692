#include "binaries.h"

#include <fstream>
#include <map>
#include <sstream>

#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {

namespace {

std::string flaw_of_block(const Program& program, FunctionId id, const Cfg& cfg, BlockId block) {
  const ElfRange range = cfg.block(block).range;
  ElfAddress next = range.start;
  for (const Instruction& instruction : cfg.instructions_of(block)) {
    if (instruction.address != next) return "its instructions do not follow each other";
    if (program.function_at(next) != id) return "an instruction belongs to another function";
    next = instruction.end();
  }
  if (range.size() == 0 || next != range.end) return "its instructions do not fill it";
  for (const Edge& edge : cfg.edges_from(block)) {
    if (edge.from != block) return "it holds another block's edge";
    if (edge.to && cfg.block(*edge.to).range.start != edge.target) return "an edge misses the start of its block";
  }
  return {};
}

}  // namespace

std::string built(const std::string& command, const std::vector<std::string>& sources) {
  static const TempDir folder;
  static std::map<std::string, std::string> results;
  const std::string key = command + sources.front();
  if (const auto found = results.find(key); found != results.end()) return found->second;

  std::vector<std::string> arguments;
  std::istringstream words(command);
  for (std::string word; words >> word;) arguments.push_back(word);
  const std::string path = folder / fmt::format("program{}", results.size());
  arguments.insert(arguments.end(), {"-o", path});
  for (const std::string& source : sources)
    arguments.push_back(source_path("tests/analysis/recover/programs/" + source));
  output_of(arguments);
  return results[key] = path;
}

std::string built_shapes(const std::string& command) { return built(command, {"shapes.c", "second_file.c"}); }

std::string stripped(const std::string& path) {
  std::string copy = path + ".stripped";
  const bool is_arm = must(ElfImage::open(path)).architecture() == Architecture::AArch64;
  output_of({is_arm ? "aarch64-linux-gnu-strip" : "strip", "-o", copy, path});
  return copy;
}

std::string content_of(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

Result<Program> open_program(const std::string& path) {
  ASSIGN_OR_RETURN(ElfImage image, ElfImage::open(path));
  return Program::open(std::move(image));
}

std::vector<FunctionId> functions_named(const Program& program, std::string_view name) {
  std::vector<FunctionId> found;
  for (const FunctionId id : program.functions()) {
    if (program.name_of(id) == name) found.push_back(id);
  }
  return found;
}

Cfg cfg_named(const Program& program, std::string_view name) {
  const std::vector<FunctionId> found = functions_named(program, name);
  if (found.size() != 1) FAIL(found.size() << " functions are called " << name);
  return must(program.recover(found.front()));
}

std::string flaw_of(const Program& program, FunctionId id, const Cfg& cfg) {
  if (cfg.block(cfg.entry).range.start != program.address_of(id)) return cfg.name + " has the wrong entry";
  for (std::size_t i = 0; i < cfg.blocks.size(); ++i) {
    const bool overlaps = i != 0 && cfg.blocks[i].range.start < cfg.blocks[i - 1].range.end;
    const std::string flaw = overlaps ? "it overlaps the one before" : flaw_of_block(program, id, cfg, block_id(i));
    if (!flaw.empty()) return fmt::format("block {:#x} of {}: {}", raw(cfg.blocks[i].range.start), cfg.name, flaw);
  }
  return {};
}

}  // namespace cfgprof::test
