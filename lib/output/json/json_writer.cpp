#include "output/json/json_writer.h"

#include <fmt/core.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include "base/text.h"

namespace cfgprof {

struct JsonWriter::Output {
  JsonStyle style = JsonStyle::Document;
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> indented{buffer};
  rapidjson::Writer<rapidjson::StringBuffer> compact{buffer};

  /// Calls `write` with the style's writer. RapidJSON's writers have no virtual functions.
  template <typename Write>
  void with_writer(const Write& write) {
    if (style == JsonStyle::Document) {
      write(indented);
    } else {
      write(compact);
    }
  }

  void write_string(const std::string& text) {
    with_writer([&](auto& writer) { writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size())); });
  }
};

JsonWriter::JsonWriter(JsonStyle style) : output_(std::make_unique<Output>()) {
  constexpr int kPageDecimals = 7;
  output_->style = style;
  output_->indented.SetIndent(' ', 2);
  if (style == JsonStyle::Page) output_->compact.SetMaxDecimalPlaces(kPageDecimals);
}

JsonWriter::~JsonWriter() = default;

void JsonWriter::write_bracket(char bracket) {
  output_->with_writer([&](auto& writer) {
    if (bracket == '{') writer.StartObject();
    if (bracket == '}') writer.EndObject();
    if (bracket == '[') writer.StartArray();
    if (bracket == ']') writer.EndArray();
  });
}

void JsonWriter::write_bool(bool truth) {
  output_->with_writer([&](auto& writer) { writer.Bool(truth); });
}

void JsonWriter::write_count(std::uint64_t count) {
  output_->with_writer([&](auto& writer) { writer.Uint64(count); });
}

void JsonWriter::write_real(double number) {
  output_->with_writer([&](auto& writer) { writer.Double(finite_or_zero(number)); });
}

void JsonWriter::write_text(std::string_view text) {
  output_->write_string(output_->style == JsonStyle::Page ? printable(text) : valid_utf8(text));
}

void JsonWriter::null() {
  output_->with_writer([](auto& writer) { writer.Null(); });
}

void JsonWriter::value(ElfAddress address) { write_text(fmt::format("{:#x}", raw(address))); }
void JsonWriter::value(Nanoseconds duration) { write_real(std::chrono::duration<double>(duration).count()); }

void JsonWriter::value(const TimeRange& range) {
  object([&] {
    field("start", iso_time(range.start));
    field("end", iso_time(range.end));
  });
}

JsonWriter& JsonWriter::key(std::string_view name) {
  output_->write_string(valid_utf8(name));
  return *this;
}

std::string JsonWriter::text() const { return {output_->buffer.GetString(), output_->buffer.GetSize()}; }

}  // namespace cfgprof
