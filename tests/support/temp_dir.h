#pragma once

#include <string>
#include <string_view>

namespace cfgprof::test {

/// A fresh folder that any user can enter, removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const;
  /// Writes a file, and the folders above it. Returns its path.
  std::string write(std::string_view name, std::string_view content) const;  // NOLINT(modernize-use-nodiscard)

 private:
  std::string path_;
};

}  // namespace cfgprof::test
