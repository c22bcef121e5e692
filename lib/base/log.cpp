#include "base/log.h"

#include <spdlog/spdlog.h>

namespace cfgprof {

void log_debug(std::string_view message) { spdlog::default_logger_raw()->log(spdlog::level::debug, message); }
void log_warning(std::string_view message) { spdlog::default_logger_raw()->log(spdlog::level::warn, message); }

}  // namespace cfgprof
