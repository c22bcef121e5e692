#include "binary/jit/jitdump_lines.h"

#include <algorithm>
#include <map>

#include "base/bytes/byte_reader.h"
#include "base/text.h"

// Some releases of V8, such as node 20's, copy each position's file name from memory that they have already freed. The
// name then has the right length, but any bytes, zeros among them. So a name is taken to end where the next position
// begins, and one that is not text is replaced by the script in the function's name.

namespace cfgprof {
namespace {

constexpr std::string_view kSameDumpFile = "\xff";  // as a position's file name: that of the position before

/// A file name follows, which ends in a zero.
struct DumpPosition {
  RuntimeAddress address;
  std::uint32_t line;
  std::uint32_t column;  // a discriminator by the specification, but V8 puts the column here, and others leave it 0
};

/// The script of a name such as "JS:*main /srv/app.js:12:3", if its path has that length.
std::string_view script_in(std::string_view name, std::size_t length) {
  for (int number = 0; number < 2; ++number) name = name.substr(0, name.rfind(':'));
  const bool fits = name.size() > length && name[name.size() - length - 1] == ' ';
  return fits ? name.substr(name.size() - length) : std::string_view();
}

/// The length of the file name that `rest` begins with, by where the next position is.
std::size_t length_before_position(ByteView rest, AddressRange<RuntimeAddress> code) {
  for (std::size_t length = 0; length + 1 + sizeof(DumpPosition) < rest.size(); ++length) {
    if (rest[length] == 0 && code.contains(ByteReader(rest.subspan(length + 1)).read<RuntimeAddress>("address"))) {
      return length;
    }
  }
  return std::string_view::npos;
}

/// The same for the last name, which up to 7 zeros may follow.
std::size_t length_of_last(std::string_view rest, std::string_view function) {
  const std::size_t least = rest.find_last_not_of('\0') + 1;
  const std::string_view name = rest.substr(0, least);
  if (name == kSameDumpFile || (!name.empty() && printable(name) == name)) return least;
  for (std::size_t length = rest.size(); length-- > least && rest.size() - length <= 8;) {
    if (!script_in(function, length).empty()) return length;
  }
  return least;
}

}  // namespace

void add_jitdump_lines(ByteView positions, std::uint64_t count, RuntimeAddress start, JitFunction& function) {
  CompiledCode& code = function.code;
  const AddressRange<RuntimeAddress> addresses{start, start + code.bytes.size() + 1};  // the last may mark the end
  std::map<std::string_view, std::uint32_t> numbers;
  std::string_view file;
  for (; count > 0 && positions.size() > sizeof(DumpPosition); --count) {
    const auto position = ByteReader(positions).read<DumpPosition>("position");
    const ByteView rest = positions.subspan(sizeof position);
    const std::size_t length =
        count > 1 ? length_before_position(rest, addresses) : length_of_last(as_text(rest), function.name);
    if (length >= rest.size()) break;
    positions = rest.subspan(length + 1);

    const std::string_view stated = as_text(rest.first(length));
    if (stated != kSameDumpFile) file = printable(stated) == stated ? stated : script_in(function.name, length);
    const std::uint64_t offset = position.address - start;
    if (offset >= code.bytes.size() || file.size() > kMaxJitNameBytes) continue;
    const auto [number, is_new] = numbers.try_emplace(file, static_cast<std::uint32_t>(code.files.size()));
    if (is_new) code.files.emplace_back(file);
    // A line of an unknown file still ends the one before it.
    code.lines.push_back({static_cast<std::uint32_t>(offset), number->second, file.empty() ? 0 : position.line,
                          file.empty() ? 0 : position.column});
  }
  std::ranges::stable_sort(code.lines, {}, &CompiledCode::Line::offset);
}

}  // namespace cfgprof
