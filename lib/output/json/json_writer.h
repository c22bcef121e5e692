#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/code/address.h"

namespace cfgprof {

/// JSON has no NaN or infinity.
inline double finite_or_zero(double value) { return std::isfinite(value) ? value : 0; }

/// Any bytes as a JSON string, quotes included.
std::string json_string(std::string_view text);

/// Writes an indented document, and spells each of our value types in one way.
class JsonWriter {
 public:
  JsonWriter();

  void value(std::string_view text);
  void value(std::uint64_t number);
  void value(double number);
  void value(bool truth);
  void value(ElfAddress address);
  void value(Nanoseconds duration);  // in seconds
  void value(const TimeRange& range);
  template <typename T>
  void value(const std::optional<T>& maybe) {
    if (maybe) {
      value(*maybe);
    } else {
      null();
    }
  }
  void null();

  JsonWriter& key(std::string_view name);
  template <typename T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }

  template <typename WriteFields>
  void object(const WriteFields& write_fields) {
    writer_.StartObject();
    write_fields();
    writer_.EndObject();
  }
  template <typename Items, typename WriteItem>
  void list(const Items& items, const WriteItem& write_item) {
    writer_.StartArray();
    for (const auto& item : items) write_item(item);
    writer_.EndArray();
  }
  /// A list with an object for each item.
  template <typename Items, typename WriteFields>
  void objects(const Items& items, const WriteFields& write_fields) {
    list(items, [&](const auto& item) { object([&] { write_fields(item); }); });
  }

  /// The finished document, with a newline at its end.
  [[nodiscard]] std::string document() const;

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace cfgprof
