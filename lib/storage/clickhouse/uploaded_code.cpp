#include "storage/clickhouse/uploaded_code.h"

#include <fmt/format.h>

#include <set>

#include "base/bytes/compression.h"
#include "storage/rows/code_chunks.h"

namespace cfgprof {

Result<std::map<std::uint64_t, UploadedFile>> uploaded_files(ClickHouseClient& client,
                                                             const std::optional<std::vector<std::uint64_t>>& modules) {
  std::map<std::uint64_t, UploadedFile> files;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT module, file_size, pieces FROM {} {} GROUP BY module, file_size, pieces "
                  "HAVING uniqExact(file_offset) >= pieces ORDER BY file_size, pieces",
                  client.table("code"), modules ? fmt::format("WHERE module IN ({})", fmt::join(*modules, ",")) : ""),
      [&](ByteReader& in) {
        const UploadedFile file{in.read<std::uint64_t>("module"), in.read<std::uint64_t>("file_size"),
                                in.read<std::uint32_t>("pieces")};
        files[file.module] = file;
      }));
  return files;
}

Result<FileDescriptor> download_code(ClickHouseClient& client, const UploadedFile& file) {
  ASSIGN_OR_RETURN(FileDescriptor copy, make_code_file(file.size));
  std::set<std::uint64_t> offsets;
  Result<> written;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT file_offset, bytes FROM {} PREWHERE module = {} AND file_size = {} AND pieces = {}",
                  client.table("code"), file.module, file.size, file.pieces),
      [&](ByteReader& in) {
        const auto offset = in.read<std::uint64_t>("file_offset");
        const ByteView frame = as_bytes(in.text("bytes"));
        if (!written || !offsets.insert(offset).second) return;
        const Result<Bytes> plain = decompress(frame, CodeChunk::kMaxBytes);
        if (!plain || offset > file.size) {
          in.reject("a chunk of code is damaged");
          return;
        }
        written = write_code_at(copy, offset, *plain);
      },
      ClickHouseClient::Rows::Wide));
  RETURN_IF_ERROR(written);
  if (offsets.size() < file.pieces) return fail("its code has just been deleted from {}", client.name());
  return copy;
}

}  // namespace cfgprof
