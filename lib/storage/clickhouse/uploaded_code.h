#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/files/file.h"
#include "storage/clickhouse/client.h"

namespace cfgprof {

/// A file of which the server has every piece.
struct UploadedFile {
  std::uint64_t module = 0;
  std::uint64_t size = 0;
  std::uint32_t pieces = 0;
};

/// The largest of each of these modules, or of all. It needs no right to read the code itself.
Result<std::map<std::uint64_t, UploadedFile>> uploaded_files(ClickHouseClient& client,
                                                             const std::optional<std::vector<std::uint64_t>>& modules);

/// As `EvidenceReader::code` gives it.
Result<FileDescriptor> download_code(ClickHouseClient& client, const UploadedFile& file);

}  // namespace cfgprof
