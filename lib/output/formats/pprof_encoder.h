#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <protozero/pbf_builder.hpp>
#include <string>

#include "base/bytes/compression.h"
#include "base/numbering.h"
#include "base/text.h"

namespace cfgprof::pprof {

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
enum class SampleField : protozero::pbf_tag_type { Location = 1, Value, Label };
enum class LabelField : protozero::pbf_tag_type { Key = 1, Text };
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

inline std::int64_t as_value(std::uint64_t number) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max()));
}

/// A profile's message and its table of strings, for the writers that fill them.
class Encoder {
 protected:
  Encoder() { string_index(""); }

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

  [[nodiscard]] std::string gzipped_file() const { return gzipped(bytes_ + strings_); }

  std::string bytes_;
  Message<ProfileField> profile_{bytes_};

 private:
  std::string strings_;  // separate, since a new string can turn up while another message is open
  Numbering<std::string> string_numbers_{0};
};

}  // namespace cfgprof::pprof
