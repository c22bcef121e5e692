#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf/elf_image.h"
#include "binary/isa/isa.h"

namespace cfgprof {

/// What the loader puts in a slot of the global offset table.
struct SlotBinding {
  std::string_view symbol;               // empty if it is bound by address
  std::optional<ElfAddress> definition;  // if this file holds it
  bool chosen_at_run_time = false;       // the definition is an IFUNC resolver, which picks the function
};

/// The dynamic relocations of a 64-bit file. It keeps views into the image. Thread-safe.
class Relocations {
 public:
  Relocations() = default;
  Relocations(const ElfImage& image, const Isa& isa);

  /// The pointer that a loaded program would find at `slot`, as an ELF address. Without a relocation the file's own
  /// bytes hold it, as they also do for packed (RELR) relocations.
  [[nodiscard]] std::optional<ElfAddress> read_pointer(const ElfImage& image, ElfAddress slot) const;
  [[nodiscard]] std::optional<SlotBinding> binding_at(ElfAddress slot) const;

 private:
  struct Pointer {
    ElfAddress slot{};
    ElfAddress value{};
  };
  struct Binding {
    ElfAddress slot{};
    std::uint32_t symbol = 0;  // 0 for an IFUNC relocation, which has `resolver` instead
    ElfAddress resolver{};
  };

  /// A large program has a million of these, and most commands need none.
  struct LazyPointers {
    std::once_flag once;
    std::vector<Pointer> by_slot;
  };

  void read_bindings(ByteView table);
  [[nodiscard]] const std::vector<Pointer>& pointers(const ElfImage& image) const;

  const Isa* isa_ = nullptr;
  ByteView symbols_;
  ByteView strings_;
  std::vector<ElfRange> tables_;
  std::unique_ptr<LazyPointers> pointers_ = std::make_unique<LazyPointers>();
  std::vector<Binding> bindings_;  // by slot
};

}  // namespace cfgprof
