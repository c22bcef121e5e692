#include "collect/replay/data_header.h"

#include <array>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t kPipeHeaderSize = 16;
constexpr std::uint64_t kHeaderSizeWithoutFeatures = 72;
constexpr std::uint64_t kFolderFeature = 1U << 24;
constexpr std::uint64_t kMaxAttr = 4096;
constexpr std::uint64_t kMaxSection = std::uint64_t{64} << 20;

struct FileSection {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct FileHeader {
  std::uint64_t magic = 0;
  std::uint64_t size = 0;
  std::uint64_t attr_size = 0;
  FileSection attrs;
  FileSection data;
  FileSection event_types;
  std::array<std::uint64_t, 4> features{};
};

Result<> check_magic(std::string_view start) {
  if (start.starts_with("PERFILE2") || start.starts_with("PERFFILE")) return {};  // the latter before perf 3.4
  if (start.empty()) return fail("is empty; make a recording with `perf record -b`");
  if (start.starts_with("2ELIFREP")) return fail("was recorded on a big-endian machine, which is not supported");
  if (start.starts_with("\177ELF")) return fail("is a binary, not a recording; give it with --binary");
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kCompressors{
      {{"\x1f\x8b"sv, "zcat"}, {"\x28\xb5\x2f\xfd"sv, "zstdcat"}, {"\3757zXZ"sv, "xzcat"}, {"BZh"sv, "bzcat"}}};
  for (const auto& [magic, tool] : kCompressors) {
    if (start.starts_with(magic)) return fail("is compressed; use `{} FILE | cfgprof import -`", tool);
  }
  return fail("is not a perf.data file: it lacks PERFILE2 at offset 0; make one with `perf record -b`");
}

Failure cut_before_records(std::uint64_t size) {
  return fail("is truncated at offset {}, before its first record; copy or record it again", size);
}

/// Reads a section. `where` is the offset at which the file refers to it, for messages.
Result<Bytes> read_whole(DataInput& input, FileSection section, std::uint64_t where) {
  if (section.size > kMaxSection) return corrupt_at(where, "a section of the header has more than 64 MiB");
  ASSIGN_OR_RETURN(Bytes bytes, input.read_at(section.offset, section.size));
  if (bytes.size() == section.size) return bytes;
  return fail("is truncated or corrupt: the events that are named at offset {} lie beyond its end; copy it again",
              where);
}

Result<> read_events(DataInput& input, const FileHeader& header, DataDescription& description) {
  if (header.attr_size < PERF_ATTR_SIZE_VER0 + sizeof(FileSection) || header.attr_size > kMaxAttr) {
    return corrupt_at(offsetof(FileHeader, attr_size), "the size of an event's attributes is impossible");
  }
  if (header.attrs.size == 0 || header.attrs.size % header.attr_size != 0) {
    return corrupt_at(offsetof(FileHeader, attrs), "the list of events has an impossible size");
  }
  ASSIGN_OR_RETURN(const Bytes entries, read_whole(input, header.attrs, offsetof(FileHeader, attrs)));
  std::uint64_t id_bytes = 0;
  for (ByteReader in(entries); in.remaining() > 0;) {
    const ByteView attr = in.take(header.attr_size - sizeof(FileSection), "attributes");
    const std::uint64_t where = header.attrs.offset + in.position();
    ASSIGN_OR_RETURN(const Bytes ids, read_whole(input, in.read<FileSection>("ids"), where));
    id_bytes += ids.size();
    if (id_bytes > input.size()) return corrupt_at(where, "the events' lists of ids overlap");
    if (const Result<> added = description.add_event(attr, ids); !added) {
      return corrupt_at(where, added.error().message);
    }
  }
  return {};
}

/// Reads the feature sections. Returns false if the file ends before all of them.
Result<bool> read_features(DataInput& input, const FileHeader& header, DataDescription& description) {
  const std::uint64_t file_size = input.size().value_or(0);
  std::uint64_t where = header.data.offset + header.data.size;
  bool whole = true;
  for (std::uint64_t feature = 0; feature < 64 * header.features.size(); ++feature) {
    if ((header.features[feature / 64] >> feature % 64 & 1U) == 0) continue;
    ASSIGN_OR_RETURN(const Bytes entry, input.read_at(where, sizeof(FileSection)));
    if (entry.size() < sizeof(FileSection)) return false;
    const auto section = ByteReader(entry).read<FileSection>("feature");
    if (section.offset > file_size || section.size > file_size - section.offset) {
      whole = false;
    } else if (DataDescription::wants_feature(feature)) {
      ASSIGN_OR_RETURN(const Bytes bytes, read_whole(input, section, where));
      if (const Result<> added = description.add_feature(feature, bytes, section.offset); !added) {
        return corrupt_at(section.offset, added.error().message);
      }
    }
    where += sizeof(FileSection);
  }
  return whole;
}

Result<DataExtent> read_file_header(DataInput& input, std::uint64_t header_size, DataDescription& description) {
  // The build-ids come last, and the sections may lie in any order.
  RETURN_IF_ERROR(input.make_seekable());
  const std::uint64_t file_size = input.size().value_or(0);
  ASSIGN_OR_RETURN(Bytes bytes, input.read_at(0, header_size));
  if (bytes.size() < header_size) return cut_before_records(file_size);
  bytes.resize(sizeof(FileHeader));
  const auto header = ByteReader(bytes).read<FileHeader>("header");
  if (header.data.offset < header_size) return corrupt_at(offsetof(FileHeader, data), "the records overlap the header");
  if ((header.features[0] & kFolderFeature) != 0) {
    return fail("is one part of a recording made with --threads; use `perf inject -i FOLDER -o - | cfgprof import -`");
  }
  RETURN_IF_ERROR(read_events(input, header, description));
  if (header.data.offset > file_size) return cut_before_records(file_size);
  RETURN_IF_ERROR(input.seek(header.data.offset));

  if (header.data.size == 0) return DataExtent{.incomplete = "was never finished, as when perf is killed"};
  const std::string truncated = fmt::format("is truncated at offset {}", file_size);
  if (header.data.size > file_size - header.data.offset) return DataExtent{.incomplete = truncated};
  ASSIGN_OR_RETURN(const bool whole, read_features(input, header, description));
  return DataExtent{.end = header.data.offset + header.data.size, .incomplete = whole ? "" : truncated};
}

}  // namespace

Failure corrupt_at(std::uint64_t offset, std::string_view why) {
  return fail("is corrupt at offset {0} ({0:#x}): {1}; copy or record it again", offset, why);
}

Result<DataExtent> read_data_header(DataInput& input, DataDescription& description) {
  ASSIGN_OR_RETURN(const ByteView start, input.peek(kPipeHeaderSize));
  RETURN_IF_ERROR(check_magic(as_text(start)));
  if (start.size() < kPipeHeaderSize) return cut_before_records(start.size());
  const auto size = ByteReader(start.subspan(offsetof(FileHeader, size))).read<std::uint64_t>("header size");
  if (size == kPipeHeaderSize) {
    input.consume(kPipeHeaderSize);
    return DataExtent{};
  }
  if (size != sizeof(FileHeader) && size != kHeaderSizeWithoutFeatures) {
    return corrupt_at(offsetof(FileHeader, size), "the header has an unknown size");
  }
  return read_file_header(input, size, description);
}

}  // namespace cfgprof
