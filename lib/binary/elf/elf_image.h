#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/files/file.h"
#include "base/result.h"
#include "model/code/module.h"
#include "model/code/segment.h"

namespace cfgprof {

struct Section {
  std::string_view name;
  std::uint32_t type = 0;  // SHT_*
  std::uint32_t link = 0;
  bool loaded = false;
  bool executable = false;
  ElfRange range;
  ByteView bytes;  // empty if the file does not hold them
};

enum class ElfUse : std::uint8_t {
  Code,
  SectionsOnly,  // also accepts a separate debug file; the image then has no segments
};

/// An executable or shared library of any class and architecture, mapped into memory. The views that it returns stay
/// valid for as long as it lives, even if it is moved. Its const methods are thread-safe.
class ElfImage {
 public:
  /// Only the descriptor is read; `path` is for messages and for `module()`.
  static Result<ElfImage> open(FileDescriptor file, std::string path, ElfUse use = ElfUse::Code);
  static Result<ElfImage> open(const std::string& path, ElfUse use = ElfUse::Code);

  ElfImage(ElfImage&& other) noexcept;
  ElfImage& operator=(ElfImage&& other) noexcept;
  ElfImage(const ElfImage&) = delete;
  ElfImage& operator=(const ElfImage&) = delete;
  ~ElfImage();

  /// Without a build-id, the identity is a hash of all the segments, so this reads the whole file.
  [[nodiscard]] Module module() const;
  /// In hex; empty if the file has none.
  [[nodiscard]] const std::string& build_id() const;
  /// A hash of the executable segments. Anyone can copy a build-id, but only a file with the same code has this hash.
  [[nodiscard]] std::string code_hash() const;
  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] std::span<const LoadSegment> segments() const;
  [[nodiscard]] std::uint64_t file_size() const;
  /// The whole file.
  [[nodiscard]] ByteView bytes() const;
  /// The parts of the file that recovery needs, sorted and merged. A copy with zeros elsewhere gives the same CFGs.
  [[nodiscard]] std::vector<FileRange> analysis_extents() const;

  [[nodiscard]] Architecture architecture() const;
  /// For messages: "32-bit x86", "RISC-V" and so on. It names many that `Architecture` lacks.
  [[nodiscard]] std::string machine_name() const;
  [[nodiscard]] bool is_position_independent() const;
  [[nodiscard]] ElfAddress entry_point() const;

  /// Empty if the file has no usable section headers.
  [[nodiscard]] std::span<const Section> sections() const;
  [[nodiscard]] const Section* section_named(std::string_view name) const;
  /// The address range of the first program header of this PT_* type.
  [[nodiscard]] std::optional<ElfRange> program_header(std::uint32_t type) const;
  /// From `address` to the end of its segment; empty if the file does not hold that address.
  [[nodiscard]] ByteView bytes_from(ElfAddress address) const;

 private:
  struct State;
  explicit ElfImage(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
