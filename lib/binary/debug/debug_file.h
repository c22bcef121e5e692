#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files/file.h"
#include "binary/debug/dwarf/handle.h"
#include "model/code/address.h"

struct Elf_Scn;

namespace cfgprof {

/// The CRC-32 of a file, as a .gnu_debuglink to it holds it.
std::uint32_t debug_link_checksum(ByteView file);

/// An ELF file that may hold DWARF: a program, its separate debug file, a supplementary file with the DWARF that dwz
/// moved out of several, or a `.dwo` or `.dwp` file.
class DebugFile {
 public:
  /// The contents of .gnu_debuglink.
  struct Link {
    std::string name;
    std::uint32_t checksum = 0;
  };
  /// The contents of .gnu_debugaltlink, which names the supplementary file.
  struct AltLink {
    std::string path;
    std::string build_id;
  };
  /// Where to look for its split DWARF.
  struct SplitPlaces {
    std::vector<std::string> packages;
    std::vector<std::string> folders;  // of `.dwo` files
  };

  static Result<DebugFile> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uid_t owner() const { return owner_; }
  /// For a copy that anyone may have written: no file has the owner that it then gives.
  void disown() { owner_ = static_cast<uid_t>(-1); }
  /// In hex; empty if it has none.
  [[nodiscard]] std::string build_id() const;
  /// The separate debug file that it names.
  [[nodiscard]] std::optional<Link> link() const;
  /// Its `debug_link_checksum`.
  [[nodiscard]] std::uint32_t checksum() const;
  /// Its executable sections, by address. A separate debug file has their addresses too.
  [[nodiscard]] std::vector<ElfRange> code() const;

  /// Decompresses the DWARF. Returns false if there is none, and fails if there is some that cannot be read.
  Result<bool> read_dwarf();
  /// Decompresses the sections of a `.dwo` or `.dwp` file instead.
  Result<> read_split_dwarf();
  /// What either of the two has read.
  [[nodiscard]] const DwarfSections& sections() const { return sections_; }

  // These need a successful `read_dwarf`.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }
  [[nodiscard]] std::optional<AltLink> alt_link() const;
  void use_supplementary_file(DebugFile part);
  [[nodiscard]] const DebugFile* supplementary_file() const { return supplementary_file_.get(); }
  void set_split_places(SplitPlaces places) { split_places_ = std::move(places); }
  [[nodiscard]] const SplitPlaces& split_places() const { return split_places_; }

 private:
  struct Close {
    void operator()(Elf* elf) const;
    void operator()(void* memory) const;
  };

  DebugFile() = default;
  Result<> read_sections(std::string_view name_ending);
  std::optional<ByteView> decompressed(Elf_Scn* section, bool has_gnu_name);
  std::optional<ByteView> decompressed_zstd(ByteView section);

  std::string path_;
  uid_t owner_ = 0;
  std::unique_ptr<Elf, Close> elf_;
  std::vector<std::unique_ptr<void, Close>> buffers_;  // of the sections that libelf does not decompress
  DwarfSections sections_;
  std::unique_ptr<DebugFile> supplementary_file_;
  DwarfHandle dwarf_;
  SplitPlaces split_places_;
};

}  // namespace cfgprof
