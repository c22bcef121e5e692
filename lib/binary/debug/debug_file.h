#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "base/files/file.h"

struct Elf;
struct Dwarf;

namespace cfgprof {

/// An ELF file that may hold DWARF: a program, its separate debug file, or the part that dwz made several share.
class DebugFile {
 public:
  struct Link {
    std::string name;
    std::uint32_t checksum = 0;
  };
  struct SharedPart {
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
  /// As a link to it would give it.
  [[nodiscard]] std::uint32_t checksum() const;

  /// Unpacks the DWARF. Without any it gives false, and it fails if there is some that cannot be read.
  Result<bool> read_dwarf();
  // These are for after that.
  [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }
  [[nodiscard]] std::optional<SharedPart> shared_part() const;
  void use_shared_part(DebugFile part);

 private:
  struct End {
    void operator()(Elf* elf) const;
    void operator()(Dwarf* dwarf) const;
  };

  DebugFile() = default;

  std::string path_;
  FileDescriptor file_;
  std::unique_ptr<Elf, End> elf_;
  std::unique_ptr<DebugFile> shared_part_;
  std::unique_ptr<Dwarf, End> dwarf_;
};

}  // namespace cfgprof
