#include "collect/perf/read_processor.h"

#include <linux/perf_event.h>

#include <fstream>

#include "base/files/file.h"
#include "base/text_fields.h"

namespace cfgprof {
namespace {

/// Reads the first CPU's paragraph only: the whole file is slow to produce on a large machine.
void read_model(const std::string& path, Processor& processor) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line) && !line.empty();) {
    std::string_view rest = line;
    const std::string_view key = take_field(rest, "\t:");
    const std::vector<std::string_view> words = split_fields(rest, "\t: ");
    if (words.empty()) continue;
    if (key == "vendor_id" && words[0] == "GenuineIntel") processor.vendor = Processor::Vendor::Intel;
    if (key == "vendor_id" && words[0] == "AuthenticAMD") processor.vendor = Processor::Vendor::Amd;
    if (key == "cpu family") processor.family = parse_number<unsigned>(words[0]).value_or(0);
    if (key == "model") processor.model = parse_number<unsigned>(words[0]).value_or(0);
    if (key == "flags") processor.is_virtual = std::ranges::count(words, "hypervisor") != 0;
    if (key == "flags") processor.isolates_page_tables = std::ranges::count(words, "pti") != 0;
  }
}

unsigned read_number(const std::string& path) {
  const std::vector<int> numbers = parse_numbers(read_file(path).value_or(""));
  return numbers.empty() ? 0 : numbers.front();
}

}  // namespace

Processor read_processor(const SystemFiles& system) {
  Processor processor;
  read_model(system.proc_path("cpuinfo"), processor);
  const std::string devices = system.sys_path("bus/event_source/devices");
  std::vector<std::string> names = list_folder(devices);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    const std::string folder = fmt::format("{}/{}/", devices, name);
    // PMUs outside the cores have a `cpumask` instead.
    std::vector<int> cpus = read_cpu_list(folder + "cpus").value_or(std::vector<int>{});
    if (name != "cpu" && cpus.empty()) continue;
    const std::vector<std::string> events = list_folder(folder + "events");
    processor.pmus.push_back({.name = name,
                              .type = read_number(folder + "type"),
                              .cpus = std::move(cpus),
                              .branch_depth = read_number(folder + "caps/branches"),
                              .events = {events.begin(), events.end()}});
  }
  // A container may hide the folder, and then only a trial can tell.
  if (names.empty()) processor.pmus.push_back({.name = "cpu", .type = PERF_TYPE_RAW});
  return processor;
}

}  // namespace cfgprof
