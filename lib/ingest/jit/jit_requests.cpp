#include "ingest/jit/jit_requests.h"

#include <algorithm>

#include "ingest/code/message_lists.h"

namespace cfgprof {
namespace {

enum class JitRequest : std::uint8_t { Scan, Functions };

constexpr std::size_t kMaxFunctionsInRequest = 1024;
constexpr std::size_t kEnoughReplyBytes = std::size_t{256} << 10;

ByteWriter start_jit_request(JitRequest request, JitFormat format) {
  ByteWriter out;
  out.write(request);
  out.write(format);
  return out;
}

Result<Bytes> answer_jit_scan(ByteReader& request, int file, JitFormat format) {
  ASSIGN_OR_RETURN(const JitScan scan, scan_jit_file(file, format, request.read<JitCursor>("cursor")));
  ByteWriter out;
  out.varint(scan.was_rewritten ? 1 : 0);
  out.varint(scan.has_more ? 1 : 0);
  write_list<JitEntry>(out, scan.entries);
  write_list<JitMove>(out, scan.moves);
  out.write(scan.next);
  out.text(scan.damage);
  return out.take();
}

Bytes answer_jit_functions(ByteReader& request, int file, JitFormat format) {
  const auto architecture = request.read<Architecture>("architecture");
  ByteWriter out;
  for (const JitEntry& entry : read_list<JitEntry>(request)) {
    const JitFunction function = read_jit_function(file, format, entry, architecture).value_or(JitFunction());
    out.text(function.name);
    out.varint(function.code.files.size());
    for (const std::string& source : function.code.files) out.text(source);
    write_list<CompiledCode::Line>(out, function.code.lines);
    out.text(as_text(function.code.bytes));
    if (out.view().size() >= kEnoughReplyBytes) break;
  }
  return out.take();
}

JitFunction take_jit_function(ByteReader& in) {
  JitFunction function{.name = std::string(in.text("name"))};
  CompiledCode& code = function.code;
  for (std::size_t left = in.count("files"); left > 0; --left) code.files.emplace_back(in.text("file"));
  code.lines = read_list<CompiledCode::Line>(in);
  const ByteView bytes = as_bytes(in.text("code"));
  code.bytes.assign(bytes.begin(), bytes.end());
  const auto is_inside = [&](const CompiledCode::Line& line) {
    return line.file < code.files.size() && line.offset < bytes.size();
  };
  if (function.name.size() > kMaxJitNameBytes || bytes.size() > kFunctionSlotBytes ||
      !std::ranges::all_of(code.lines, is_inside) ||
      !std::ranges::is_sorted(code.lines, {}, &CompiledCode::Line::offset)) {
    in.reject("a function is malformed");
  }
  return function;
}

}  // namespace

Result<Bytes> answer_jit_request(ByteView request, int file) {
  ByteReader in(request);
  const auto kind = in.read<JitRequest>("request");
  const auto format = in.read<JitFormat>("format");
  if (kind == JitRequest::Scan) return answer_jit_scan(in, file, format);
  return answer_jit_functions(in, file, format);
}

Result<JitScan> request_jit_scan(const JitParser& parser, int file, JitFormat format, const JitCursor& cursor) {
  ByteWriter request = start_jit_request(JitRequest::Scan, format);
  request.write(cursor);
  ASSIGN_OR_RETURN(const Bytes reply, parser(request.view(), file));
  ByteReader in(reply);
  JitScan scan;
  scan.was_rewritten = in.varint("rewritten") != 0;
  scan.has_more = in.varint("more") != 0;
  scan.entries = read_list<JitEntry>(in);
  scan.moves = read_list<JitMove>(in);
  scan.next = in.read<JitCursor>("cursor");
  scan.damage = in.text("damage");
  if (std::ranges::any_of(scan.moves, [&](const JitMove& move) { return move.entry >= scan.entries.size(); })) {
    in.reject("a move has no entry");
  }
  RETURN_IF_ERROR(in.status());
  return scan;
}

Result<std::vector<JitFunction>> request_jit_functions(const JitParser& parser, int file, JitFormat format,
                                                       std::span<const JitEntry> entries, Architecture architecture) {
  entries = entries.first(std::min(entries.size(), kMaxFunctionsInRequest));
  ByteWriter request = start_jit_request(JitRequest::Functions, format);
  request.write(architecture);
  write_list(request, entries);
  ASSIGN_OR_RETURN(const Bytes reply, parser(request.view(), file));
  ByteReader in(reply);
  std::vector<JitFunction> functions{take_jit_function(in)};
  while (in.ok() && in.remaining() > 0 && functions.size() < entries.size()) functions.push_back(take_jit_function(in));
  RETURN_IF_ERROR(in.status());
  return functions;
}

}  // namespace cfgprof
