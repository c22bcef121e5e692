#include "base/messages.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "base/files/file.h"
#include "base/text.h"

namespace cfgprof {
namespace {

/// The variable alone does not tell, since it is inherited by programs whose messages go elsewhere.
bool writes_to_journal() {
  const char* const stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

/// As sd-daemon(3) defines them. The journal adds the program's name itself.
std::string journal_prefix(spdlog::level::level_enum level) {
  if (level >= spdlog::level::err) return "<3>";
  if (level == spdlog::level::warn) return "<4>";
  return level == spdlog::level::info ? "<6>" : "<7>";
}

class TerminalSink final : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string priority = journal_ ? journal_prefix(message.level) : "";
    const char* const warning = message.level == spdlog::level::warn ? "warning: " : "";
    std::string text = journal_ ? priority : fmt::format("{}: {}", message.logger_name, warning);
    std::string_view rest(message.payload.data(), message.payload.size());
    // Only an indented line continues a message, so a name with a newline in it cannot pose as another message.
    for (std::size_t end = rest.find("\n  "); end != std::string_view::npos; end = rest.find("\n  ")) {
      text += printable(rest.substr(0, end)) + '\n' + priority;
      rest.remove_prefix(end + 1);
    }
    show_status_line("");
    std::ignore = write_all(STDERR_FILENO, text + printable(rest) + '\n');
  }
  void flush_() override {}

 private:
  bool journal_ = writes_to_journal();
};

}  // namespace

void start_messages(const std::string& program) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(program, std::make_shared<TerminalSink>()));
  const char* const level = std::getenv("CFGPROF_LOG");
  if (level != nullptr && std::string_view(level) == "debug") spdlog::set_level(spdlog::level::debug);
}

void report_error(std::string_view message) { spdlog::error("{}", message); }
void report_warning(std::string_view message) { spdlog::warn("{}", message); }
void report_note(std::string_view message) { spdlog::info("{}", message); }

void show_status_line(std::string_view line) {
  static std::atomic<bool> shown = false;
  if (shown.exchange(!line.empty()) || !line.empty()) {
    std::ignore = write_all(STDERR_FILENO, fmt::format("\r\x1b[K{}", line));
  }
}

}  // namespace cfgprof
