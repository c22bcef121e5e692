#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collect/replay/data_description.h"
#include "collect/replay/data_input.h"

namespace cfgprof {

/// Where a perf.data file's records lie.
struct DataExtent {
  std::optional<std::uint64_t> end;  // absent if they go on to the end of the input
  std::string incomplete;            // says how the file is incomplete, if its header shows that
};

/// Reads all that is not a record into `description`, and leaves `input` at the first record. Errors continue a
/// sentence that starts with the file's name.
Result<DataExtent> read_data_header(DataInput& input, DataDescription& description);

[[nodiscard]] Failure corrupt_at(std::uint64_t offset, std::string_view why);

}  // namespace cfgprof
