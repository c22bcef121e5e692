#include "base/log.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/files/file.h"
#include "base/process/environment.h"
#include "base/text.h"

namespace cfgprof {
namespace {

struct LogSettings {
  std::string program = "cfgprof";
  LogLevel lowest = LogLevel::Note;
  bool journal = false;
};

LogSettings log_settings;
std::mutex log_mutex;

/// JOURNAL_STREAM must match stderr, since programs whose stderr goes elsewhere inherit the variable too.
bool writes_to_journal() {
  const char* const stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

/// The priority prefix of sd-daemon(3). The journal adds the program's name itself.
std::string journal_prefix(LogLevel level) {
  if (level == LogLevel::Error) return "<3>";
  if (level == LogLevel::Warning) return "<4>";
  return level == LogLevel::Note ? "<6>" : "<7>";
}

}  // namespace

void start_log(const std::string& program, LogLevel lowest) {
  const bool debug = environment("CFGPROF_LOG") == "debug";
  log_settings = {.program = program, .lowest = debug ? LogLevel::Debug : lowest, .journal = writes_to_journal()};
}

void Logger::operator()(std::string_view message) const {
  if (level < log_settings.lowest) return;
  const std::string priority = log_settings.journal ? journal_prefix(level) : "";
  const char* const warning = level == LogLevel::Warning ? "warning: " : "";
  std::string text = log_settings.journal ? priority : fmt::format("{}: {}", log_settings.program, warning);
  // Only an indented line continues a message, so a name with a newline in it cannot pose as another message.
  for (std::size_t end = message.find("\n  "); end != std::string_view::npos; end = message.find("\n  ")) {
    text += printable(message.substr(0, end)) + '\n' + priority;
    message.remove_prefix(end + 1);
  }
  const std::scoped_lock lock(log_mutex);
  show_status_line("");
  std::ignore = write_all(STDERR_FILENO, text + printable(message) + '\n');
}

void show_status_line(std::string_view line) {
  static std::atomic<bool> shown = false;
  if (shown.exchange(!line.empty()) || !line.empty()) {
    std::ignore = write_all(STDERR_FILENO, fmt::format("\r\x1b[K{}", line));
  }
}

}  // namespace cfgprof
