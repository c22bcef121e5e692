#include "storage/rows/packed_functions.h"

#include <utility>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxUnpackedFunctionBytes = 64 * kFunctionSlotBytes;

}  // namespace

Bytes pack_compiled_code(const CompiledCode& code) {
  ByteWriter out;
  out.text(as_text(code.bytes));
  out.varint(code.files.size());
  for (const std::string& file : code.files) out.text(file);
  out.varint(code.lines.size());
  for (std::uint32_t previous = 0; const CompiledCode::Line& line : code.lines) {
    for (const std::uint32_t field : {line.offset - previous, line.file, line.line, line.column}) out.varint(field);
    previous = line.offset;
  }
  return compress(out.view());
}

Result<NamedFunction> unpack_function(FileOffset start, std::string_view name, ByteView packed_code) {
  if (start != slot_holding(start) || raw(start) > INT64_MAX) return fail("a function does not start at a slot");
  NamedFunction function{.start = start, .name = std::string(name)};
  if (packed_code.empty()) return function;
  ASSIGN_OR_RETURN(const Bytes plain, decompress(packed_code, kMaxUnpackedFunctionBytes));
  ByteReader in(plain);
  CompiledCode code;
  const ByteView bytes = as_bytes(in.text("compiled code"));
  code.bytes.assign(bytes.begin(), bytes.end());
  for (std::size_t left = in.count("number of files"); left > 0 && in.ok(); --left) {
    code.files.emplace_back(in.text("file"));
  }
  const auto field = [&] { return static_cast<std::uint32_t>(in.varint("line")); };
  std::uint32_t offset = 0;
  for (std::size_t left = in.count("number of lines"); left > 0 && in.ok(); --left) {
    offset += field();
    code.lines.push_back({offset, field(), field(), field()});
    if (code.lines.back().file >= code.files.size()) in.reject("a line's file does not exist");
  }
  RETURN_IF_ERROR(in.status());
  function.code = std::make_shared<const CompiledCode>(std::move(code));
  return function;
}

}  // namespace cfgprof
