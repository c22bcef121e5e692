#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace cfgprof {

/// Who may read something, besides its owner.
struct Audience {
  enum class Kind : std::uint8_t { Nobody, Group, Everybody };

  Kind kind = Kind::Nobody;
  gid_t group = 0;  // 0 for the other kinds

  static Audience everybody() { return {Kind::Everybody}; }
  bool operator==(const Audience&) const = default;
};

/// Those who are in both. Where a file's mode cannot express that, it errs toward fewer, as do the functions below.
Audience operator&(const Audience& one, const Audience& other);

/// By the file's mode, group and ACL alone.
Audience audience_of_file(const std::string& path);
/// Also by those of the folders above it.
Audience audience_of_path(const std::string& path);

/// Says that what this process writes will show something of this file. Any thread may call it.
void note_shown_file(const std::string& path);
/// Those who may read all files that were noted.
Audience audience_of_shown_files();

}  // namespace cfgprof
