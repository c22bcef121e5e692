#pragma once

#include <cstdint>
#include <map>

namespace cfgprof {

/// Gives each distinct key the next number, for formats that spell a thing out once and then refer to it.
template <typename Key>
class Numbering {
 public:
  struct Entry {
    std::uint32_t number;
    bool is_new;
  };

  explicit Numbering(std::uint32_t first) : first_(first) {}

  Entry operator()(const Key& key) {
    const auto [entry, is_new] = numbers_.try_emplace(key, first_ + static_cast<std::uint32_t>(numbers_.size()));
    return {entry->second, is_new};
  }

 private:
  std::uint32_t first_;
  std::map<Key, std::uint32_t> numbers_;
};

}  // namespace cfgprof
