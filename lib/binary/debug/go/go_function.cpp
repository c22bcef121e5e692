#include "binary/debug/go/go_function.h"

#include <algorithm>

#include "base/bytes/byte_slices.h"

// The layouts are those of `_func` and `inlinedCall` in Go's package `runtime`.

namespace cfgprof {
namespace {

constexpr std::uint32_t kInlinedNodesList = 2;  // PCDATA_InlTreeIndex
constexpr std::uint32_t kInlineTreeData = 3;    // FUNCDATA_InlTree

}  // namespace

GoFunction::GoFunction(const GoTable& table, ByteView function_data, std::size_t index)
    : table_(&table), range_(table.range_of(index)), name_(table.name_of(index)) {
  ByteReader record(table.record_of(index));
  record.skip(20, "entry, name, arguments, deferred return and stack sizes");
  const auto files = record.read<std::uint32_t>("files");
  const auto lines = record.read<std::uint32_t>("lines");
  const auto list_count = record.read<std::uint32_t>("number of lists");
  first_unit_file_ = record.read<std::uint32_t>("unit");
  if (table.version() != GoTable::Version::Go118) start_line_ = record.read<std::uint32_t>("start line");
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
  ByteReader list(bytes_after(table_->parts().values, offset));
  std::uint32_t value = UINT32_MAX;
  for (ElfAddress start = range_.start; start < range_.end;) {
    const std::int64_t change = list.signed_varint("change");
    if (change == 0 && start != range_.start) break;
    const ElfAddress end = start + list.varint("length") * table_->instruction_bytes();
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
  return string_at(table_->parts().file_names,
                   element_of<std::uint32_t>(table_->parts().unit_files, std::uint64_t{first_unit_file_} + file));
}

std::optional<ElfAddress> GoFunction::first_inlined() const {
  return inlined_.empty() ? std::nullopt : std::optional(inlined_.front().range.start);
}

std::optional<GoFunction::Frame> GoFunction::inlined_frame(std::uint32_t node) const {
  const bool is_old = table_->version() == GoTable::Version::Go118;
  ByteReader in(bytes_after(tree_, std::uint64_t{node} * (is_old ? 20 : 16)));
  in.skip(is_old ? 8 : 4, "kind");
  const std::uint32_t call_line = is_old ? in.read<std::uint32_t>("line") : 0;
  const auto name = in.read<std::uint32_t>("name");
  const ElfAddress call = range_.start + in.read<std::uint32_t>("call");
  const std::uint32_t start_line = is_old ? 0 : in.read<std::uint32_t>("start line");

  const bool starts_name = name < table_->parts().names.size() && (name == 0 || table_->parts().names[name - 1] == 0);
  // Callers come before their callees in the tree.
  const std::optional<std::uint32_t> caller = value_at(inlined_, call);
  if (!in.ok() || !starts_name || std::max(call_line, start_line) == 0 || !range_.contains(call) || caller >= node) {
    return std::nullopt;
  }
  return Frame{.function = string_at(table_->parts().names, name), .start_line = start_line, .call = call};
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
