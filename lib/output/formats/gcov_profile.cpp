#include <algorithm>

#include "base/bytes/byte_writer.h"
#include "base/numbering.h"
#include "output/formats/file_formats.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kMagic = 0x67636461;
constexpr std::uint32_t kVersion = 2;
constexpr std::uint32_t kNamesTag = 0xaa000000;
constexpr std::uint32_t kFunctionsTag = 0xac000000;
constexpr std::uint32_t kModulesTag = 0xae000000;
constexpr std::uint32_t kIndirectCallHistogram = 7;

void write_word(ByteWriter& out, std::size_t word) { out.write(static_cast<std::uint32_t>(word)); }

void write_section(ByteWriter& out, std::uint32_t tag, std::size_t entries, ByteView content) {
  write_word(out, tag);
  write_word(out, sizeof(std::uint32_t) + content.size());
  write_word(out, entries);
  out.append(content);
}

std::uint32_t combined(Place place) { return (place.number << 16) | place.discriminator; }

/// GCC reads the profile before most of its inlining. A callee that it then finds no counts for is taken to be cold.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void add_inlined_as_functions(const FunctionBody& body, SampleProfile& profile) {
  for (const InlinedBody& call : body.inlined) {
    if (call.body.total == 0) continue;
    profile[call.name] += call.body;
    add_inlined_as_functions(call.body, profile);
  }
}

/// Encodes a profile as AutoFDO's two sections: a table of names, and the functions that refer to it.
class GcovWriter {
 public:
  explicit GcovWriter(const SampleProfile& profile) : scale_(profile) {
    name_index("");  // GCC refuses index 0
    for (const auto& [name, body] : profile) {
      if (body.total == 0) continue;
      ++function_count_;
      functions_.write(scale_(body.entries));
      add_body(name, body);
    }
  }

  [[nodiscard]] std::string file() const {
    ByteWriter out;
    for (const std::uint32_t word : {kMagic, kVersion, 0U}) write_word(out, word);
    write_section(out, kNamesTag, name_count_, names_.view());
    write_section(out, kFunctionsTag, function_count_, functions_.view());
    write_section(out, kModulesTag, 0, {});
    return std::string(as_text(out.view()));
  }

 private:
  std::uint32_t name_index(const std::string& name) {
    const auto [index, is_new] = indexes_(name);
    if (!is_new) return index;
    ++name_count_;
    write_word(names_, name.size() + 1);
    names_.append(as_bytes({name.c_str(), name.size() + 1}));
    return index;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is limited
  void add_body(const std::string& name, const FunctionBody& body) {
    write_word(functions_, name_index(name));
    write_word(functions_, body.places.size());
    write_word(functions_, body.inlined.size());
    // GCC 12 drops discriminators, and keeps the last count that it reads for a line. That should be the largest.
    std::vector<const std::pair<const Place, PlaceCount>*> lines;
    lines.reserve(body.places.size());
    for (const auto& line : body.places) lines.push_back(&line);
    std::ranges::stable_sort(lines, {}, [](auto line) { return std::pair(line->first.number, line->second.count); });
    for (const auto* line : lines) add_line(line->first, line->second);
    for (const InlinedBody& call : body.inlined) {
      write_word(functions_, combined(call.place));
      add_body(call.name, call.body);
    }
  }

  void add_line(Place place, const PlaceCount& line) {
    write_word(functions_, combined(place));
    write_word(functions_, line.targets.size());
    // GCC 12's vectoriser can divide by a loop's count. To GCC, 1 is as cold as 0.
    functions_.write(std::max<std::uint64_t>(scale_(line.count), 1));
    for (const auto& [target, count] : line.targets) {
      write_word(functions_, kIndirectCallHistogram);
      functions_.write(std::uint64_t{name_index(target)});
      functions_.write(scale_(count));
    }
  }

  CountScale scale_;
  Numbering<std::string> indexes_{0};
  ByteWriter names_;
  ByteWriter functions_;
  std::size_t name_count_ = 0;
  std::size_t function_count_ = 0;
};

}  // namespace

std::string gcov_profile(const SampleProfile& profile) {
  SampleProfile complete = profile;
  for (const auto& [name, body] : profile) add_inlined_as_functions(body, complete);
  return GcovWriter(complete).file();
}

}  // namespace cfgprof
