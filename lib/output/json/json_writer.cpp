#include "output/json/json_writer.h"

#include <fmt/core.h>

#include "base/text.h"

namespace cfgprof {
namespace {

template <typename Writer>
void write_string(Writer& writer, std::string_view text) {
  const std::string valid = valid_utf8(text);
  writer.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

}  // namespace

std::string json_string(std::string_view text) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  write_string(writer, text);
  return {buffer.GetString(), buffer.GetSize()};
}

JsonWriter::JsonWriter() { writer_.SetIndent(' ', 2); }

void JsonWriter::value(std::string_view text) { write_string(writer_, text); }
void JsonWriter::value(std::uint64_t number) { writer_.Uint64(number); }
void JsonWriter::value(double number) { writer_.Double(finite_or_zero(number)); }
void JsonWriter::value(bool truth) { writer_.Bool(truth); }
void JsonWriter::value(ElfAddress address) { value(fmt::format("{:#x}", raw(address))); }
void JsonWriter::value(Nanoseconds duration) { value(std::chrono::duration<double>(duration).count()); }
void JsonWriter::null() { writer_.Null(); }

void JsonWriter::value(const TimeRange& range) {
  object([&] {
    field("start", iso_time(range.start));
    field("end", iso_time(range.end));
  });
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  return *this;
}

std::string JsonWriter::document() const { return std::string(buffer_.GetString(), buffer_.GetSize()) + '\n'; }

}  // namespace cfgprof
