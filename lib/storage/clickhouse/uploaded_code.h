#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bytes/lazy_bytes.h"
#include "storage/clickhouse/client.h"

namespace cfgprof {

/// A binary of which the server has every chunk.
struct UploadedFile {
  std::uint64_t module = 0;
  std::uint64_t size = 0;
  std::uint32_t pieces = 0;
};

/// The largest file of each of these modules, or of every module. It needs no right to read the column `bytes`.
Result<std::map<std::uint64_t, UploadedFile>> uploaded_files(ClickHouseClient& client,
                                                             const std::optional<std::vector<std::uint64_t>>& modules);

/// Implements `EvidenceReader::code`.
Result<std::shared_ptr<LazyBytes>> download_code(ClickHouseClient& client, const UploadedFile& file);

}  // namespace cfgprof
