#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "base/text.h"
#include "model/profile/frequency.h"

namespace cfgprof {

/// Compact JSON for the page's scripts. All its text is printable, and an absent value is null.
class PageJson {
 public:
  PageJson() {
    constexpr int kDecimals = 7;
    writer_.SetMaxDecimalPlaces(kDecimals);
  }

  template <typename T>
  void value(const T& content) {
    if constexpr (std::same_as<T, bool>) {
      writer_.Bool(content);
    } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
      writer_.Uint64(static_cast<std::uint64_t>(content));
    } else if constexpr (std::floating_point<T>) {
      writer_.Double(std::isfinite(content) ? content : 0);
    } else if constexpr (std::same_as<T, Frequency>) {
      writer_.Uint64(content.value());
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      const std::string text = printable(content);
      writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
    } else if constexpr (std::ranges::range<T>) {
      writer_.StartArray();
      for (const auto& item : content) value(item);
      writer_.EndArray();
    } else if (content) {
      value(*content);
    } else {
      writer_.Null();
    }
  }

  template <typename T>
  void field(const char* name, const T& content) {
    writer_.Key(name);
    value(content);
  }

  /// A list of `count` objects, whose fields `write(index)` gives.
  template <typename Write>
  void objects(const char* name, std::size_t count, const Write& write) {
    writer_.Key(name);
    writer_.StartArray();
    for (std::size_t i = 0; i < count; ++i) object([&] { write(i); });
    writer_.EndArray();
  }

  template <typename Write>
  void object(const Write& write) {
    writer_.StartObject();
    write();
    writer_.EndObject();
  }

  [[nodiscard]] std::string text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace cfgprof
