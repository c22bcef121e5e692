#include "base/cpu_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/text_fields.h"

namespace cfgprof {

CpuId parse_cpu_id(std::string_view id) {
  const auto take_number = [&] { return parse_number<unsigned>(take_field(id, ",-")).value_or(0); };
  return {.vendor = take_field(id, ",-"), .family = take_number(), .model = take_number(), .stepping = take_number()};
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
  return cpu;
}

}  // namespace cfgprof
