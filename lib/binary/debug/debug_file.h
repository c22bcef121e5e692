#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "base/files/file.h"

struct Elf;
struct Dwarf;

namespace cfgprof {

/// An ELF file that may hold DWARF: a program, its separate debug file, or a supplementary file with the DWARF that dwz
/// moved out of several.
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

  static Result<DebugFile> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uid_t owner() const;
  /// In hex; empty if it has none.
  [[nodiscard]] std::string build_id() const;
  /// The separate debug file that it names.
  [[nodiscard]] std::optional<Link> link() const;
  /// The CRC-32 of the file, as a `Link` to it holds it.
  [[nodiscard]] std::uint32_t checksum() const;

  /// Decompresses the DWARF. Returns false if there is none, and fails if there is some that cannot be read.
  Result<bool> read_dwarf();
  // These need a successful `read_dwarf`.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }
  [[nodiscard]] std::optional<AltLink> alt_link() const;
  void use_supplementary_file(DebugFile part);

 private:
  struct Close {
    void operator()(Elf* elf) const;
    void operator()(Dwarf* dwarf) const;
  };

  DebugFile() = default;

  std::string path_;
  FileDescriptor file_;
  std::unique_ptr<Elf, Close> elf_;
  std::unique_ptr<DebugFile> supplementary_file_;
  std::unique_ptr<Dwarf, Close> dwarf_;
};

}  // namespace cfgprof
