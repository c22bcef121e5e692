#pragma once

#include <concepts>
#include <cstdint>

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

}  // namespace cfgprof
