#include "browser.h"

#include <unistd.h>

#include "base/process/subprocess.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

// The answer travels in hex, since the dumped page is escaped HTML.
constexpr std::string_view kHarness = R"(<script>
  let failure = "";
  window.onerror = (message) => { failure += message; };
  document.addEventListener("securitypolicyviolation", (event) => { failure += event.blockedURI; });
  window.onload = () => {
    let answer;
    try { answer = probe(); } catch (error) { failure += error; }
    const bytes = new TextEncoder().encode(failure ? "!" + failure : "=" + answer);
    document.body.setAttribute("data-answer", Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join(""));
  };
</script>)";

std::string answer_in(const std::string& dump) {
  constexpr std::string_view kMarker = "<body data-answer=\"";
  const std::size_t start = dump.find(kMarker);
  REQUIRE(start != std::string::npos);
  std::string answer;
  for (std::size_t at = start + kMarker.size(); dump.at(at) != '"'; at += 2) {
    answer += static_cast<char>(std::stoi(dump.substr(at, 2), nullptr, 16));
  }
  return answer;
}

}  // namespace

std::string ask_browser(const std::string& page, const std::string& probe) {
  const TempDir folder;
  std::string probed = page;
  probed.insert(probed.find("</head>"), fmt::format("{}<script>function probe() {{{}}}</script>", kHarness, probe));
  std::vector<std::string> command{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--window-size=1200,800",
                                   "--user-data-dir=" + folder / "profile",
                                   "--dump-dom",
                                   "file://" + folder.write("page.html", probed)};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");  // without which it refuses to run as root

  const ProgramOutput output = must(run_program(command, {}, std::chrono::minutes(3)));
  INFO(output.err);
  const std::string answer = answer_in(output.out);
  if (!answer.starts_with('=')) FAIL(answer);
  return answer.substr(1);
}

}  // namespace cfgprof::test
