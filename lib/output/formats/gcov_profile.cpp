#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "base/bytes/byte_writer.h"
#include "base/numbering.h"
#include "output/formats/file_formats.h"

// The format is defined by the reader in GCC's gcc/auto-profile.cc.

namespace cfgprof {
namespace {

constexpr std::uint32_t kMagic = 0x67636461;
constexpr std::uint32_t kSummaryTag = 0xa8000000;
constexpr std::uint32_t kNamesTag = 0xaa000000;
constexpr std::uint32_t kFunctionsTag = 0xac000000;
constexpr std::uint32_t kModulesTag = 0xae000000;
constexpr std::uint32_t kIndirectCallHistogram = 7;
constexpr std::uint32_t kNoFile = 0xffffffff;

/// Version 2 counts a string in bytes instead of words. Version 3 adds a summary, source files and timestamps.
std::uint32_t format_version_of(unsigned gcc_version) {
  if (gcc_version >= kGccWithFormat3) return 3;
  return gcc_version >= kGccWithFormat2 ? 2 : 1;
}

void write_word(ByteWriter& out, std::size_t word) { out.write(static_cast<std::uint32_t>(word)); }
void write_counter(ByteWriter& out, std::uint64_t counter) { out.write(counter); }

void write_section(ByteWriter& out, std::uint32_t tag, std::size_t entries, ByteView content) {
  write_word(out, tag);
  write_word(out, sizeof(std::uint32_t) + content.size());
  write_word(out, entries);
  out.append(content);
}

std::uint32_t combined(Place place) { return (place.number << 16) | place.discriminator; }

/// Encodes a profile as AutoFDO's sections: a table of names, and the functions that refer to it.
class GcovWriter {
 public:
  GcovWriter(const SampleProfile& profile, std::uint32_t version) : version_(version), scale_(profile) {
    name_index("");  // GCC refuses index 0
    for (const auto& [name, body] : profile) {
      if (body.total == 0) continue;
      ++function_count_;
      most_entries_ = std::max(most_entries_, scale_(body.entries));
      write_counter(functions_, scale_(body.entries));
      if (version_ >= 3) write_counter(functions_, 0);  // when it first ran, which is not known
      add_body(name, body);
    }
  }

  std::string file() && {
    ByteWriter out;
    for (const std::uint32_t word : {kMagic, version_, 0U}) write_word(out, word);
    if (version_ >= 3) write_summary(out);
    write_names(out);
    write_section(out, kFunctionsTag, function_count_, functions_.view());
    write_section(out, kModulesTag, 0, {});
    return std::string(as_text(out.view()));
  }

 private:
  struct Name {
    std::string text;
    std::optional<std::string> file;  // empty unless all the bodies of this name agree
  };

  std::uint32_t name_index(const std::string& name) {
    const auto [index, is_new] = indexes_(name);
    if (is_new) names_.push_back({name});
    return index;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is limited
  void add_body(const std::string& name, const FunctionBody& body) {
    const std::uint32_t index = name_index(name);
    std::optional<std::string>& file = names_[index].file;
    file = file.value_or(body.file) == body.file ? body.file : "";
    write_word(functions_, index);
    write_word(functions_, body.places.size());
    write_word(functions_, body.inlined.size());
    // Up to 12, GCC drops discriminators, and keeps the last count that it reads for a line. That should be the
    // largest.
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
    // GCC 12's vectoriser can divide by a count of 0, and GCC 16 replaces one by its own guess. To both, 1 is cold.
    write_counter(functions_, counts_.emplace_back(std::max<std::uint64_t>(scale_(line.count), 1)));
    for (const auto& [target, count] : line.targets) {
      write_word(functions_, kIndirectCallHistogram);
      write_counter(functions_, name_index(target));
      write_counter(functions_, scale_(count));
    }
  }

  void write_string(ByteWriter& out, std::string text) const {
    const std::size_t unit = version_ == 1 ? sizeof(std::uint32_t) : 1;
    const std::size_t units = text.size() / unit + 1;
    text.resize(units * unit);
    write_word(out, units);
    out.append(as_bytes(text));
  }

  void write_names(ByteWriter& out) const {
    ByteWriter files;
    ByteWriter names;
    Numbering<std::string> file_indexes(0);
    std::size_t file_count = 0;
    for (const Name& name : names_) {
      write_string(names, name.text);
      if (version_ < 3) continue;
      if (!name.file || name.file->empty()) {
        write_word(names, kNoFile);
        continue;
      }
      const auto [index, is_new] = file_indexes(*name.file);
      if (is_new) write_string(files, *name.file);
      file_count += is_new ? 1 : 0;
      write_word(names, index);
    }
    if (version_ < 3) {
      write_section(out, kNamesTag, names_.size(), names.view());
      return;
    }
    write_word(files, names_.size());
    files.append(names.view());
    write_section(out, kNamesTag, file_count, files.view());
  }

  /// For each of some shares of the sum of all counts: the fewest counts that make it up, and the least of those. GCC
  /// takes its threshold for hot code from there.
  void write_summary(ByteWriter& out) {
    constexpr std::array<std::uint32_t, 16> kMillionths{10'000,  100'000, 200'000, 300'000, 400'000, 500'000,
                                                        600'000, 700'000, 800'000, 900'000, 950'000, 990'000,
                                                        999'000, 999'900, 999'990, 999'999};
    std::ranges::sort(counts_, std::greater());
    const std::uint64_t total = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
    write_word(out, kSummaryTag);
    for (const std::uint64_t number :
         {total, counts_.empty() ? 0 : counts_.front(), most_entries_, counts_.size(), function_count_}) {
      write_counter(out, number);
    }
    write_counter(out, kMillionths.size());
    std::size_t taken = 0;
    std::uint64_t sum = 0;
    for (const std::uint32_t share : kMillionths) {
      while (taken < counts_.size() && static_cast<double>(sum) * 1e6 < static_cast<double>(total) * share) {
        sum += counts_[taken++];
      }
      write_word(out, share);
      write_counter(out, taken == 0 ? 0 : counts_[taken - 1]);
      write_counter(out, taken);
    }
  }

  std::uint32_t version_;
  CountScale scale_;
  Numbering<std::string> indexes_{0};
  std::vector<Name> names_;
  ByteWriter functions_;
  std::vector<std::uint64_t> counts_;
  std::uint64_t function_count_ = 0;
  std::uint64_t most_entries_ = 0;
};

}  // namespace

std::string gcov_profile(const SampleProfile& profile, unsigned gcc_version) {
  return GcovWriter(profile, format_version_of(gcc_version)).file();
}

}  // namespace cfgprof
