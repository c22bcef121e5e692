#include "support/paths.h"

namespace cfgprof::test {

std::string source_path(std::string_view relative) { return std::string(SOURCE_DIR "/").append(relative); }
std::string build_path(std::string_view relative) { return std::string(BINARY_DIR "/").append(relative); }
std::string shared_path(std::string_view relative) { return source_path("../shared/").append(relative); }

}  // namespace cfgprof::test
