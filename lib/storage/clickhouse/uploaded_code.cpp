#include "storage/clickhouse/uploaded_code.h"

#include <fmt/format.h>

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

// All at once, since a request for each chunk would be slow on a distant server.
Result<std::shared_ptr<LazyBytes>> download_code(ClickHouseClient& client, const UploadedFile& file) {
  std::map<std::uint64_t, Bytes> chunks;
  std::vector<std::uint64_t> starts;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT file_offset, bytes FROM {} PREWHERE module = {} AND file_size = {} AND pieces = {}",
                  client.table("code"), file.module, file.size, file.pieces),
      [&](ByteReader& in) {
        const auto offset = in.read<std::uint64_t>("file_offset");
        const ByteView frame = as_bytes(in.text("bytes"));
        if (offset > file.size) in.reject("a chunk of code is damaged");
        if (chunks.try_emplace(offset, frame.begin(), frame.end()).second) starts.push_back(offset);
      },
      ClickHouseClient::Rows::Wide));
  if (chunks.size() < file.pieces) return fail("its code has just been deleted from {}", client.name());
  auto unpack = [chunks = std::move(chunks), server = client.name()](std::uint64_t offset,
                                                                     std::span<std::uint8_t> room) {
    const Result<> unpacked = unpack_code_chunk(chunks.at(offset), room);
    return unpacked ? unpacked : fail("a chunk of code in {} is damaged; give the file with --binary", server);
  };
  return LazyBytes::make(file.size, std::move(starts), std::move(unpack));
}

}  // namespace cfgprof
