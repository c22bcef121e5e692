#include <algorithm>
#include <array>
#include <limits>
#include <protozero/pbf_builder.hpp>
#include <tuple>

#include "base/bytes/compression.h"
#include "base/numbering.h"
#include "base/text.h"
#include "output/formats/file_formats.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

// The fields of profile.proto.
// NOLINTBEGIN(performance-enum-size): protozero asks for this type
enum class ProfileField : protozero::pbf_tag_type {
  SampleType = 1,
  Sample = 2,
  Mapping = 3,
  Location = 4,
  Function = 5,
  String = 6,
  Time = 9,
  Duration = 10,
  PeriodType = 11,
  Period = 12,
  Comment = 13,
};
enum class ValueTypeField : protozero::pbf_tag_type { Type = 1, Unit };
enum class SampleField : protozero::pbf_tag_type { Location = 1, Value };
enum class MappingField : protozero::pbf_tag_type {
  Id = 1,
  Start,
  Limit,
  FileOffset,
  FileName,
  BuildId,
  HasFunctions,
  HasFileNames,
  HasLines,
  HasInlineFrames,
};
enum class LocationField : protozero::pbf_tag_type { Id = 1, Mapping, Address, Line };
enum class LineField : protozero::pbf_tag_type { Function = 1, Number };
enum class FunctionField : protozero::pbf_tag_type { Id = 1, Name, SystemName, FileName, StartLine };
// NOLINTEND(performance-enum-size)

template <typename Field>
using Message = protozero::pbf_builder<Field>;

std::int64_t as_value(std::uint64_t number) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max()));
}

/// Encodes a profile as pprof's protocol buffer.
class PprofWriter {
 public:
  PprofWriter() { string_index(""); }

  std::string write(const TimeProfile& profile) && {
    const bool is_time = profile.measure.is_time();
    add_type(ProfileField::SampleType, "samples", "count");
    for (const ProfileField field : {ProfileField::SampleType, ProfileField::PeriodType}) {
      add_type(field, is_time ? "cpu" : profile.measure.event, is_time ? "nanoseconds" : "count");
    }
    if (profile.window) {
      profile_.add_int64(ProfileField::Time, profile.window->start.time_since_epoch().count());
      profile_.add_int64(ProfileField::Duration, (profile.window->end - profile.window->start).count());
    }
    if (const std::string caption = caption_of(profile.measure); !caption.empty()) {
      profile_.add_int64(ProfileField::Comment, string_index(caption));
    }
    for (const SampledModule& module : profile.modules) add_module(module);
    // Periods vary, so each sample has its own cost. This mean is for readers that require a period.
    profile_.add_int64(ProfileField::Period, as_value(Frequency::from_double(cost_ / std::max(samples_, 1.0)).value()));
    return gzipped(bytes_ + strings_);
  }

 private:
  std::int64_t string_index(const std::string& value) {
    const auto [number, is_new] = string_numbers_(value);
    if (is_new) Message<ProfileField>(strings_).add_string(ProfileField::String, printable(value));
    return number;
  }

  void add_type(ProfileField field, const std::string& type, const std::string& unit) {
    Message<ValueTypeField> message(profile_, field);
    message.add_int64(ValueTypeField::Type, string_index(type));
    message.add_int64(ValueTypeField::Unit, string_index(unit));
  }

  void add_module(const SampledModule& module) {
    add_mapping(module);
    for (const SampledFunction& function : module.functions) {
      for (std::size_t i = 0; i < function.addresses.size(); ++i) {
        add_location(function, i);
        add_sample(function.addresses[i]);
      }
    }
  }

  void add_mapping(const SampledModule& module) {
    Message<MappingField> message(profile_, ProfileField::Mapping);
    message.add_uint64(MappingField::Id, ++mappings_);
    const auto first = std::ranges::find_if(module.segments, &LoadSegment::executable);
    if (first != module.segments.end()) {
      const auto last =
          std::ranges::find_if(module.segments.rbegin(), module.segments.rend(), &LoadSegment::executable);
      message.add_uint64(MappingField::Start, raw(first->address));
      message.add_uint64(MappingField::Limit, raw(last->address + last->size));
      message.add_uint64(MappingField::FileOffset, raw(first->offset));
    }
    message.add_int64(MappingField::FileName, string_index(module.module.path));
    message.add_int64(MappingField::BuildId, string_index(module.module.build_id));
    message.add_bool(MappingField::HasFunctions, true);
    const bool has_source =
        std::ranges::any_of(module.functions, [](const SampledFunction& each) { return !each.source.empty(); });
    for (const auto field : {MappingField::HasFileNames, MappingField::HasLines, MappingField::HasInlineFrames}) {
      message.add_bool(field, has_source);
    }
  }

  std::uint32_t function_id(const std::string& name, const std::string& symbol, const std::string& file,
                            std::uint32_t line) {
    const auto [id, is_new] = functions_({mappings_, name, symbol, file, line});
    if (!is_new) return id;
    Message<FunctionField> message(profile_, ProfileField::Function);
    message.add_uint64(FunctionField::Id, id);
    message.add_int64(FunctionField::Name, string_index(name));
    message.add_int64(FunctionField::SystemName, string_index(symbol.empty() ? name : symbol));
    message.add_int64(FunctionField::FileName, string_index(file));
    message.add_int64(FunctionField::StartLine, line);
    return id;
  }

  void add_location(const SampledFunction& function, std::size_t index) {
    const SourceMap& source = function.source;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> lines;  // function and number, innermost first
    for (const SourcePosition* at = source.innermost(index); at != nullptr; at = source.caller_of(*at)) {
      const SourceFunction& declared = source.functions[at->function];
      // A symbol has the scope and the types that DWARF can leave out.
      const bool by_symbol = !at->inlined_at && (!function.symbol.empty() || declared.name.empty());
      lines.emplace_back(
          function_id(by_symbol ? function.name : declared.name, by_symbol ? function.symbol : declared.linkage_name,
                      source.files[at->file], declared.line),
          at->line);
    }
    if (lines.empty()) lines.emplace_back(function_id(function.name, function.symbol, "", 0), 0);

    Message<LocationField> message(profile_, ProfileField::Location);
    message.add_uint64(LocationField::Id, ++locations_);
    message.add_uint64(LocationField::Mapping, mappings_);
    message.add_uint64(LocationField::Address, raw(function.addresses[index].address));
    for (const auto& [id, number] : lines) {
      Message<LineField> line(message, LocationField::Line);
      line.add_uint64(LineField::Function, id);
      line.add_int64(LineField::Number, number);
    }
  }

  void add_sample(const SampledAddress& sampled) {
    samples_ += static_cast<double>(sampled.samples);
    if (sampled.samples > 0) cost_ += sampled.cost;
    const std::array values{as_value(sampled.samples), as_value(Frequency::from_double(sampled.cost).value())};
    Message<SampleField> message(profile_, ProfileField::Sample);
    message.add_uint64(SampleField::Location, locations_);
    message.add_packed_int64(SampleField::Value, values.begin(), values.end());
  }

  std::string bytes_;
  std::string strings_;  // the string table; separate, since a new string can turn up while another message is open
  Message<ProfileField> profile_{bytes_};
  Numbering<std::string> string_numbers_{0};
  Numbering<std::tuple<std::uint64_t, std::string, std::string, std::string, std::uint32_t>> functions_{1};
  std::uint64_t mappings_ = 0;
  std::uint64_t locations_ = 0;
  double samples_ = 0;
  double cost_ = 0;
};

}  // namespace

std::string pprof_profile(const TimeProfile& profile) { return PprofWriter().write(profile); }

}  // namespace cfgprof
