#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/code/address.h"
#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

/// JSON has no NaN or infinity.
inline double finite_or_zero(double value) { return std::isfinite(value) ? value : 0; }

enum class JsonStyle : std::uint8_t {
  Document,  // for users and their scripts: indented, with text and numbers exact
  Compact,   // the same without white space
  Page,      // for our pages, which display it as it is: compact, with printable text and 7 decimals
};

/// Writes JSON, and spells each of the model's value types in one way.
class JsonWriter {
 public:
  explicit JsonWriter(JsonStyle style = JsonStyle::Document);
  ~JsonWriter();

  /// An enumerator becomes its name, an id its index, a range a list, and an empty optional null.
  template <typename T>
  void value(const T& content) {
    if constexpr (std::same_as<T, bool>) {
      write_bool(content);
    } else if constexpr (std::integral<T>) {
      write_count(static_cast<std::uint64_t>(content));
    } else if constexpr (std::floating_point<T>) {
      write_real(content);
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      write_text(content);
    } else if constexpr (requires { name_of(content); }) {
      write_text(name_of(content));
    } else if constexpr (requires { index_of(content); }) {
      write_count(index_of(content));
    } else if constexpr (requires { content.begin(); }) {
      list(content, [this](const auto& item) { this->value(item); });
    } else if (content.has_value()) {
      value(*content);
    } else {
      null();
    }
  }
  void value(Frequency count) { write_count(count.value()); }
  void value(ElfAddress address);    // as a string in hex, since a double cannot hold every address
  void value(Nanoseconds duration);  // in seconds
  void value(const TimeRange& range);
  void value(const CountInterval& interval) { value(std::array{interval.low, interval.high}); }
  void value(const Interval& interval) { value(std::array{interval.low, interval.high}); }
  void null();

  JsonWriter& key(std::string_view name);
  template <typename T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  /// Writes nothing, and not null, for an empty optional.
  template <typename T>
  void field_if_present(std::string_view name, const std::optional<T>& content) {
    if (content) field(name, *content);
  }

  template <typename WriteFields>
  void object(const WriteFields& write_fields) {
    write_bracket('{');
    write_fields();
    write_bracket('}');
  }
  /// A list with an object for each item.
  template <typename Items, typename WriteFields>
  void objects(const Items& items, const WriteFields& write_fields) {
    list(items, [&](const auto& item) { object([&] { write_fields(item); }); });
  }
  /// An object with the fields that `write_fields(*item)` writes, or null if the optional is empty.
  template <typename Optional, typename WriteFields>
  void object_or_null(const Optional& item, const WriteFields& write_fields) {
    if (item) {
      object([&] { write_fields(*item); });
    } else {
      null();
    }
  }

  [[nodiscard]] std::string text() const;
  /// The text with a newline at its end.
  [[nodiscard]] std::string document() const { return text() + '\n'; }

 private:
  template <typename Items, typename WriteItem>
  void list(const Items& items, const WriteItem& write_item) {
    write_bracket('[');
    for (const auto& item : items) write_item(item);
    write_bracket(']');
  }
  void write_bracket(char bracket);
  void write_bool(bool truth);
  void write_count(std::uint64_t count);
  void write_real(double number);
  void write_text(std::string_view text);

  struct Output;  // keeps RapidJSON out of this header
  std::unique_ptr<Output> output_;
};

/// A document that is one object: the version of the format, then the fields that `write_fields(json)` writes.
template <typename WriteFields>
std::string versioned_json(const WriteFields& write_fields) {
  JsonWriter json;
  json.object([&] {
    json.field("format", 1);
    write_fields(json);
  });
  return json.document();
}

}  // namespace cfgprof
