#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/file.h"
#include "base/result.h"
#include "binary/elf/elf_headers.h"
#include "model/code/module.h"
#include "model/code/named_function.h"

namespace cfgprof {

class MiniDebugInfo;

/// The one of `functions`, which are in order of their starts, whose slot holds the offset; null if there is none.
const NamedFunction* function_in_slot(std::span<const NamedFunction> functions, FileOffset offset);

/// An executable or shared library of any class and architecture, mapped into memory. Its views of the file stay
/// valid for as long as it lives, even if it is moved. Its const methods are thread-safe.
class ElfImage {
 public:
  /// Only the descriptor is read; `path` is for messages and for `module()`.
  static Result<ElfImage> open(FileDescriptor file, std::string path, ElfUse use = ElfUse::Code);
  static Result<ElfImage> open(const std::string& path, ElfUse use = ElfUse::Code);
  /// A database's copy of a build, of which only the parts that are asked for get unpacked. `module` and `code_hash`
  /// are those that it was stored under, which saves reading it all.
  static Result<ElfImage> of_stored_code(std::shared_ptr<const LazyBytes> code, Module module, std::string code_hash);
  /// Stands in for the file that the kernel's or a JIT's module lacks. It has no sections, and one segment, in which
  /// each address equals its offset. `bytes_from` gives the functions' code, where that is known.
  static ElfImage of_named_functions(Module module, std::vector<NamedFunction> functions);

  /// By their starts; null for a real file.
  [[nodiscard]] const std::shared_ptr<const std::vector<NamedFunction>>& named_functions() const { return named_; }

  /// Without a build-id, the identity is a hash of all the segments, so this reads the whole file.
  [[nodiscard]] Module module() const;
  /// In hex; empty if the file has none.
  [[nodiscard]] const std::string& build_id() const { return headers_.build_id; }
  /// A hash of the executable segments. Anyone can copy a build-id, but only a file with the same code has this hash.
  [[nodiscard]] std::string code_hash() const;
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::span<const LoadSegment> segments() const { return headers_.segments; }
  [[nodiscard]] std::uint64_t file_size() const { return file_.size(); }
  /// The whole file.
  [[nodiscard]] ByteView bytes() const { return loaded(file_); }
  /// Fails once a part of stored code could not be read, since that part then reads as zeros.
  [[nodiscard]] Result<> status() const { return lazy_ ? lazy_->status() : Result<>(); }
  /// The parts of the file that recovery needs, sorted and merged. A copy with zeros elsewhere gives the same CFGs.
  [[nodiscard]] std::vector<FileRange> analysis_extents() const;

  [[nodiscard]] Architecture architecture() const;
  /// For messages: "32-bit x86", "RISC-V" and so on. It names many that `Architecture` lacks.
  [[nodiscard]] std::string machine_name() const;
  [[nodiscard]] ElfAddress entry_point() const { return headers_.entry_point; }

  /// Empty if the file has no usable section headers.
  [[nodiscard]] std::span<const Section> sections() const { return headers_.sections; }
  [[nodiscard]] const Section* section_named(std::string_view name) const;
  /// The sections of the file in `.gnu_debugdata`, which the first call decompresses. Empty if there is none.
  [[nodiscard]] std::span<const Section> mini_debug_sections() const;
  /// The address range of the first program header of this PT_* type.
  [[nodiscard]] std::optional<ElfRange> program_header(std::uint32_t type) const;
  /// From `address` to the end of its segment, but at most `max_size` bytes; empty if the file does not hold that
  /// address. Stored code is unpacked as far as that, so ask for no more than is needed.
  [[nodiscard]] ByteView bytes_from(ElfAddress address, std::uint64_t max_size = UINT64_MAX) const;
  /// The size of what `bytes_from` would give.
  [[nodiscard]] std::uint64_t size_from(ElfAddress address, std::uint64_t max_size = UINT64_MAX) const {
    return unloaded_from(address, max_size).size();
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::uint8_t* start) const;
  };

  ElfImage(std::string path, std::uint8_t* mapped, std::size_t size)
      : path_(std::move(path)), mapping_(mapped, {size}), file_(mapped, size) {}
  Result<> adopt(Result<ElfHeaders> headers);
  [[nodiscard]] ByteView loaded(ByteView part) const { return lazy_ ? lazy_->load(part) : part; }
  [[nodiscard]] ByteView unloaded_from(ElfAddress address, std::uint64_t max_size) const;
  [[nodiscard]] std::string hash_of(std::span<const LoadSegment> parts) const;

  std::string path_;
  std::unique_ptr<std::uint8_t, Unmap> mapping_;
  std::shared_ptr<const LazyBytes> lazy_;
  ByteView file_;  // in one of those two
  ElfHeaders headers_;
  std::shared_ptr<MiniDebugInfo> mini_debug_info_;
  std::shared_ptr<const std::vector<NamedFunction>> named_;
  // For all but a mapped file.
  Module known_module_;
  std::string known_code_hash_;
};

}  // namespace cfgprof
