#include "storage/clickhouse/uploaded_code.h"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/bytes/compression.h"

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
  constexpr std::size_t kMaxPieceBytes = std::size_t{1} << 20;
  ASSIGN_OR_RETURN(FileDescriptor copy, make_memory_file("stored code"));
  if (::ftruncate(copy.get(), static_cast<off_t>(file.size)) != 0) return fail_errno("cannot unpack the stored code");
  std::set<std::uint64_t> offsets;
  Result<> written;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT file_offset, bytes FROM {} PREWHERE module = {} AND file_size = {} AND pieces = {}",
                  client.table("code"), file.module, file.size, file.pieces),
      [&](ByteReader& in) {
        const auto offset = in.read<std::uint64_t>("file_offset");
        const ByteView frame = as_bytes(in.text("bytes"));
        if (!written || !offsets.insert(offset).second) return;
        const Result<Bytes> piece = decompress(frame, kMaxPieceBytes);
        if (!piece || offset > file.size) {
          in.reject("a piece of code is damaged");
          return;
        }
        ::lseek(copy.get(), static_cast<off_t>(offset), SEEK_SET);
        written = write_all(copy.get(), as_text(*piece));
      },
      ClickHouseClient::Rows::Wide));
  RETURN_IF_ERROR(written);
  if (offsets.size() < file.pieces) return fail("its code has just been deleted from {}", client.name());
  ::lseek(copy.get(), 0, SEEK_SET);
  return copy;
}

}  // namespace cfgprof
