#include "output/dot/graphviz.h"

#include "base/process/subprocess.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

// Styling that DOT cannot express: edge labels offset from their lines, and denser dotted lines.
constexpr std::string_view kExtraStyle =
    R"(<style>.edge text {transform: translate(3px, 0)} .edge [stroke-dasharray="1,5"] {stroke-dasharray: 1.5 2.5}</style>)";

}  // namespace

Result<std::string> draw_svg(std::string_view dot, std::chrono::milliseconds limit) {
  constexpr std::size_t kMaxErrorColumns = 200;
  Result<ProgramOutput> output = run_program({"dot", "-Tsvg"}, dot, limit);
  if (!output && output.error().system_code == ENOENT) {
    return fail(
        "drawing needs Graphviz, and its program 'dot' is not in PATH; install it (apt install graphviz, or dnf "
        "install graphviz), or "
        "use --format text or dot");
  }
  if (!output && output.error().system_code == ETIMEDOUT) {
    return fail("Graphviz did not lay the graph out within {:g} s; lower --max-blocks, or use --format text",
                std::chrono::duration<double>(limit).count());
  }
  if (!output) return Failure(output.error());
  const std::size_t end = output->out.rfind("</svg>");
  if (output->status != 0 || end == std::string::npos || output->out.find("<svg") > end) {
    return fail("Graphviz failed with status {} ({}); try another --max-blocks, or --format text", output->status,
                excerpt(output->err.substr(0, output->err.find('\n')), kMaxErrorColumns));
  }
  output->out.insert(end, kExtraStyle);
  // Some viewers would drop the spaces that separate the parts of a label.
  constexpr std::string_view kRoot = "<svg";
  return std::move(output->out.insert(output->out.find(kRoot) + kRoot.size(), R"( xml:space="preserve")"));
}

}  // namespace cfgprof
