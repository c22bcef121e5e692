#include "binary/debug/go/go_function.h"

#include <algorithm>
#include <numeric>

#include "base/bytes/byte_reader.h"

// The layouts are those of `pcHeader`, `_func` and `inlinedCall` in Go's package `runtime`.

namespace cfgprof {
namespace {

constexpr std::uint32_t kInlinedNodesList = 2;  // PCDATA_InlTreeIndex
constexpr std::uint32_t kInlineTreeData = 3;    // FUNCDATA_InlTree

struct GoIndexEntry {
  std::uint32_t code_offset;
  std::uint32_t record_offset;
};

ByteView bytes_after(ByteView bytes, std::uint64_t offset) { return bytes.subspan(std::min(offset, bytes.size())); }

/// Gives zeros past the array's end.
template <typename Element>
Element element_of(ByteView array, std::uint64_t index) {
  return ByteReader(bytes_after(array, index * sizeof(Element))).read<Element>("element");
}

}  // namespace

std::optional<GoLineTables> GoLineTables::read(const GoTable& table) {
  GoLineTables tables;
  tables.version = table.version();
  tables.text_start = table.text_start();
  ByteReader header(table.bytes());
  header.skip(6, "magic number");
  tables.instruction_bytes = header.read<std::uint8_t>("instruction size");
  header.skip(1, "pointer size");
  tables.function_count = header.read<std::uint64_t>("function count");
  header.skip(16, "file count and text start");
  for (ByteView* part : {&tables.names, &tables.unit_files, &tables.file_names, &tables.values, &tables.functions}) {
    *part = bytes_after(table.bytes(), header.read<std::uint64_t>("offset"));
  }
  // The index has one more entry, for the end of the last function.
  if (!header.ok() || tables.function_count >= tables.functions.size() / sizeof(GoIndexEntry)) return std::nullopt;
  return tables;
}

std::optional<std::size_t> GoLineTables::function_at(ElfAddress address) const {
  const std::uint64_t offset = address - text_start;
  const auto start_of = [&](std::size_t i) { return element_of<GoIndexEntry>(functions, i).code_offset; };
  std::size_t first = 0;
  std::size_t last = function_count;
  if (offset < start_of(first) || offset >= start_of(last)) return std::nullopt;
  while (last - first > 1) {
    const std::size_t middle = std::midpoint(first, last);
    (start_of(middle) <= offset ? first : last) = middle;
  }
  return first;
}

GoFunction::GoFunction(const GoLineTables& tables, ByteView function_data, std::size_t index) : tables_(&tables) {
  const auto entry = element_of<GoIndexEntry>(tables.functions, index);
  range_ = {tables.text_start + entry.code_offset,
            tables.text_start + element_of<GoIndexEntry>(tables.functions, index + 1).code_offset};

  ByteReader record(bytes_after(tables.functions, entry.record_offset));
  record.skip(4, "entry");
  name_ = string_at(tables.names, record.read<std::uint32_t>("name"));
  record.skip(12, "arguments, deferred return and stack sizes");
  const auto files = record.read<std::uint32_t>("files");
  const auto lines = record.read<std::uint32_t>("lines");
  const auto list_count = record.read<std::uint32_t>("number of lists");
  first_unit_file_ = record.read<std::uint32_t>("unit");
  if (tables.version != GoTable::Version::Go118) start_line_ = record.read<std::uint32_t>("start line");
  record.skip(3, "kind and flags");
  const auto data_count = record.read<std::uint8_t>("number of data");
  const ByteView lists = record.take_array(list_count, sizeof(std::uint32_t), "lists");
  const ByteView data = record.take_array(data_count, sizeof(std::uint32_t), "data");
  if (!record.ok()) return;

  files_ = read_runs(files);
  lines_ = read_runs(lines);
  inlined_ = read_runs(element_of<std::uint32_t>(lists, kInlinedNodesList));
  if (data_count > kInlineTreeData)
    tree_ = bytes_after(function_data, element_of<std::uint32_t>(data, kInlineTreeData));
}

/// The list is of pairs: the change of the value, and the length of code for which it then holds. A negative value
/// stands for none, and so does the offset 0.
std::vector<GoFunction::Run> GoFunction::read_runs(std::uint32_t offset) const {
  std::vector<Run> runs;
  if (offset == 0) return runs;
  ByteReader list(bytes_after(tables_->values, offset));
  std::uint32_t value = UINT32_MAX;
  for (ElfAddress start = range_.start; start < range_.end;) {
    const std::int64_t change = list.signed_varint("change");
    if (change == 0 && start != range_.start) break;
    const ElfAddress end = start + list.varint("length") * tables_->instruction_bytes;
    if (!list.ok() || end <= start) break;
    value += static_cast<std::uint32_t>(change);
    if (value <= INT32_MAX) runs.push_back({{start, end}, value});
    start = end;
  }
  return runs;
}

std::optional<std::uint32_t> GoFunction::value_at(const std::vector<Run>& runs, ElfAddress instruction) {
  const std::optional<std::size_t> index = index_holding(runs, instruction, &Run::range);
  return index ? std::optional(runs[*index].value) : std::nullopt;
}

std::string_view GoFunction::file_name(std::uint32_t file) const {
  return string_at(tables_->file_names,
                   element_of<std::uint32_t>(tables_->unit_files, std::uint64_t{first_unit_file_} + file));
}

std::optional<ElfAddress> GoFunction::first_inlined() const {
  return inlined_.empty() ? std::nullopt : std::optional(inlined_.front().range.start);
}

std::optional<GoFunction::Frame> GoFunction::inlined_frame(std::uint32_t node) const {
  const bool is_old = tables_->version == GoTable::Version::Go118;
  ByteReader in(bytes_after(tree_, std::uint64_t{node} * (is_old ? 20 : 16)));
  in.skip(is_old ? 8 : 4, "kind");
  const std::uint32_t call_line = is_old ? in.read<std::uint32_t>("line") : 0;
  const auto name = in.read<std::uint32_t>("name");
  const ElfAddress call = range_.start + in.read<std::uint32_t>("call");
  const std::uint32_t start_line = is_old ? 0 : in.read<std::uint32_t>("start line");

  const bool starts_name = name < tables_->names.size() && (name == 0 || tables_->names[name - 1] == 0);
  // Callers come before their callees in the tree.
  const std::optional<std::uint32_t> caller = value_at(inlined_, call);
  if (!in.ok() || !starts_name || std::max(call_line, start_line) == 0 || !range_.contains(call) || caller >= node) {
    return std::nullopt;
  }
  return Frame{.function = string_at(tables_->names, name), .start_line = start_line, .call = call};
}

std::optional<GoFunction::Frame> GoFunction::frame_at(ElfAddress instruction) const {
  const std::optional<std::uint32_t> file = value_at(files_, instruction);
  const std::optional<std::uint32_t> line = value_at(lines_, instruction);
  const std::optional<std::uint32_t> node = value_at(inlined_, instruction);
  std::optional<Frame> frame = node ? inlined_frame(*node) : Frame{.function = name_, .start_line = start_line_};
  if (!frame || !file || !line) return std::nullopt;
  frame->file = file_name(*file);
  frame->line = *line;
  return frame;
}

}  // namespace cfgprof
