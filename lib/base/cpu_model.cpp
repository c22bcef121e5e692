#include "base/cpu_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text_fields.h"

namespace cfgprof {

CpuId parse_cpu_id(std::string_view id) {
  const auto take_number = [&] { return parse_number<unsigned>(take_field(id, ",-")).value_or(0); };
  return {.vendor = take_field(id, ",-"), .family = take_number(), .model = take_number(), .stepping = take_number()};
}

std::optional<std::string_view> arm_core_of(std::string_view id) {
  // By the maker and the part. Graviton 2 to 5 have N1, V1, V2 and V3, Axion and Grace V2, and Altra N1.
  static const std::map<std::uint64_t, std::string_view> cores{
      {0x41'd08, "cortex-a72"},  {0x41'd0b, "cortex-a76"},   {0x41'd0c, "neoverse-n1"}, {0x41'd40, "neoverse-v1"},
      {0x41'd49, "neoverse-n2"}, {0x41'd4f, "neoverse-v2"},  {0x41'd84, "neoverse-v3"}, {0x41'd8e, "neoverse-n3"},
      {0x6d'd49, "neoverse-n2"}, {0x43'0af, "thunderx2t99"}, {0x46'001, "a64fx"},       {0x48'd01, "tsv110"},
      {0xc0'ac3, "ampere1"},     {0xc0'ac4, "ampere1a"},     {0xc0'ac5, "ampere1b"}};
  const std::uint64_t number = id.starts_with("0x") ? std::strtoull(std::string(id).c_str(), nullptr, 16) : 0;
  const auto found = cores.find((number >> 24 & 0xff) << 12 | (number >> 4 & 0xfff));
  return found != cores.end() ? std::optional(found->second) : std::nullopt;
}

std::map<std::string, std::string> read_cpuinfo(const std::string& path) {
  std::map<std::string, std::string> fields;
  std::ifstream file(path);
  // Stop at the first blank line: the kernel is slow to produce the whole file on a large machine.
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t value = std::min(line.find(": "), line.size()) + 2;
    if (value <= line.size()) fields[line.substr(0, line.find_first_of("\t:"))] = line.substr(value);
  }
  return fields;
}

CpuModel host_cpu_model() {
  auto fields = read_cpuinfo("/proc/cpuinfo");
  CpuModel cpu{.name = fields["model name"]};
  if (fields.contains("vendor_id")) {
    cpu.id = fmt::format("{},{},{},{}", fields["vendor_id"], fields["cpu family"], fields["model"], fields["stepping"]);
  }
  if (fields.contains("CPU implementer")) {
    const auto field = [&](const char* name) { return std::strtoull(fields[name].c_str(), nullptr, 0); };
    constexpr std::uint64_t kCurrentArchitecture = 0xf0000;
    cpu.id = fmt::format("{:#018x}", field("CPU implementer") << 24 | kCurrentArchitecture | field("CPU part") << 4);
    cpu.name = arm_core_of(cpu.id).value_or("");
  }
  return cpu;
}

}  // namespace cfgprof
