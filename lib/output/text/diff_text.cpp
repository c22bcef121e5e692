#include "output/text/diff_text.h"

#include "output/shared/diff_tables.h"
#include "output/shared/wording.h"

namespace cfgprof {

std::string diff_text(const Diff& diff, const ViewOptions& options) {
  const Painter paint(options.colour);
  std::string text = joined(diff_summary(diff), "\n") + '\n';
  for (const DiffTable& content : diff_tables(diff)) {
    text += '\n' + paint.bold(content.title) + '\n';
    TextTable table(content.columns);
    for (const DiffTable::Row& row : content.rows) table.add(row.cells);
    if (!content.rows.empty()) text += table.text(options.columns);
    if (!content.footnote.empty()) text += content.footnote + '\n';
  }
  return text;
}

}  // namespace cfgprof
