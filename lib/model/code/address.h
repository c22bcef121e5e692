#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>

namespace cfgprof {

enum class RuntimeAddress : std::uint64_t {};  // where a process sees a byte
enum class FileOffset : std::uint64_t {};      // where the file stores it
enum class ElfAddress : std::uint64_t {};      // what symbols, CFGs and objdump call it

template <typename T>
concept Address = std::same_as<T, RuntimeAddress> || std::same_as<T, FileOffset> || std::same_as<T, ElfAddress>;

template <Address A>
constexpr std::uint64_t raw(A address) {
  return static_cast<std::uint64_t>(address);
}
template <Address A>
constexpr A operator+(A address, std::uint64_t distance) {
  return A{raw(address) + distance};
}
template <Address A>
constexpr std::uint64_t operator-(A later, A earlier) {
  return raw(later) - raw(earlier);
}

template <Address A>
struct AddressRange {
  A start{};
  A end{};  // exclusive

  [[nodiscard]] constexpr bool contains(A address) const { return start <= address && address < end; }
  [[nodiscard]] constexpr std::uint64_t size() const { return end - start; }
  friend constexpr bool operator==(const AddressRange&, const AddressRange&) = default;
};

using ElfRange = AddressRange<ElfAddress>;
using FileRange = AddressRange<FileOffset>;

/// The index of the element whose range holds `address`. The ranges must be sorted by their starts.
template <typename Elements, typename RangeOf = std::identity>
std::optional<std::size_t> index_holding(const Elements& elements, ElfAddress address, RangeOf range_of = {}) {
  const auto start_of = [&](const auto& element) { return std::invoke(range_of, element).start; };
  const auto after = std::ranges::upper_bound(elements, address, {}, start_of);
  if (after == elements.begin() || !std::invoke(range_of, *(after - 1)).contains(address)) return std::nullopt;
  return after - elements.begin() - 1;
}

}  // namespace cfgprof
