#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace cfgprof {

/// The users who may read a file, besides its owner.
struct Audience {
  enum class Kind : std::uint8_t { Nobody, Group, Everybody };

  Kind kind = Kind::Nobody;
  gid_t group = 0;  // 0 for the other kinds

  static Audience everybody() { return {Kind::Everybody}; }
  bool operator==(const Audience&) const = default;
};

/// The intersection. Where a file mode cannot express it, the result has fewer readers, as in the functions below.
Audience operator&(const Audience& one, const Audience& other);

/// Who may read the file, judged by its own mode, group and ACL.
Audience audience_of_file(const std::string& path);
/// Who may read the file, judged also by the folders above it.
Audience audience_of_path(const std::string& path);

/// Records that this process's output reveals some of the file's content, so must not have more readers. Thread-safe.
void note_shown_file(const std::string& path);
/// Who may read every file that was passed to `note_shown_file`.
Audience audience_of_shown_files();

}  // namespace cfgprof
