#include "collect/replay/data_reader.h"

#include <bit>

#include "base/bytes/byte_reader.h"
#include "collect/replay/data_description.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kMaxRecordTypes = 128;  // with room for types that perf adds later
constexpr std::uint32_t kFirstSimpleperfType = 32768;
constexpr std::uint32_t kSimpleperfEventIds = 32774;

constexpr std::uint64_t kUpdateOfName = 2;
constexpr std::size_t kTracingRecordSize = 16;
constexpr std::size_t kHeaderSize = sizeof(perf_event_header);

perf_event_header header_of(ByteView record) { return ByteReader(record).read<perf_event_header>("record header"); }

bool is_simpleperfs(const perf_event_header& header) { return header.type >= kFirstSimpleperfType; }

/// simpleperf's records of 64 KiB or more hold symbols and the like, and are skipped.
bool is_oversized(const perf_event_header& header) { return is_simpleperfs(header) && header.misc != 0; }

Result<std::uint64_t> size_of(const perf_event_header& header) {
  const std::uint32_t number = is_simpleperfs(header) ? header.type - kFirstSimpleperfType : header.type;
  if (header.type == 0 || number >= kMaxRecordTypes) return fail("no record has the type {}", header.type);
  // simpleperf's own records keep the upper half of their size in `misc`.
  const std::uint64_t size = (is_simpleperfs(header) ? std::uint64_t{header.misc} << 16 : 0) + header.size;
  if (size < kHeaderSize) return fail("a record is shorter than its header");
  return size;
}

/// `bytes` are one header, or less at the end of the input.
bool may_start_record(ByteView bytes) {
  if (bytes.size() == kHeaderSize) return size_of(header_of(bytes)).has_value();
  return bytes.size() < 2 || (bytes[0] != 0 && bytes[1] == 0);
}

/// Tools that write mappings and names themselves may leave the trailer out, and then text would be read as a time.
bool lacks_trailer(const Record& decoded, ByteView record, const RecordLayout& layout) {
  std::string_view text;
  if (const auto* map = std::get_if<MapRecord>(&decoded)) text = map->path;
  if (const auto* comm = std::get_if<CommRecord>(&decoded)) text = comm->name;
  if (text.empty()) return false;
  const auto after_text = as_text(record).end() - text.end();
  return after_text <= std::popcount(layout.sample_type & kSampleIdFields) * std::ptrdiff_t{sizeof(std::uint64_t)};
}

}  // namespace

Result<DataReader> DataReader::open(FileDescriptor file) {
  DataReader reader{DataInput(std::move(file))};
  RETURN_IF_ERROR(reader.stray_.skip_text_before_header(reader.input_));
  ASSIGN_OR_RETURN(reader.extent_, read_data_header(reader.input_, reader.description_));
  return reader;
}

Result<std::optional<DataRecord>> DataReader::next() {
  while (true) {
    ASSIGN_OR_RETURN(ByteView record, next_decompressed());
    if (record.empty()) {
      ASSIGN_OR_RETURN(record, next_stored());
    }
    if (record.empty()) break;
    const std::uint32_t type = header_of(record).type;
    if (type == kFinishedRoundRecord) return DataRecord{};
    if (type == PERF_RECORD_SAMPLE) count_sample();
    if (type < kAttrRecord) return checked(type, record);
    if (const Result<> absorbed = read_tool_record(type, record); !absorbed) return corrupt(absorbed.error().message);
  }
  if (compressed_ && compressed_->is_inside_record()) note_truncation();
  if (description_.events().empty()) return fail("ends at offset {}, before it names any event", position());
  return std::nullopt;
}

/// The next record of the compressed stream. Empty if there is none, or its rest is still to come. Of an oversized
/// record, it gives only the header.
Result<ByteView> DataReader::next_decompressed() {
  decompressed_ = compressed_.has_value();
  if (!compressed_) return ByteView();
  Result<ByteView> bytes = compressed_->peek(kHeaderSize);
  if (!bytes) return corrupt(bytes.error().message);
  if (bytes->size() < kHeaderSize) return ByteView();
  const perf_event_header header = header_of(*bytes);
  const Result<std::uint64_t> size = size_of(header);
  if (!size) return corrupt(size.error().message);
  if (!is_oversized(header)) {
    bytes = compressed_->peek(*size);
    if (!bytes) return corrupt(bytes.error().message);
    if (bytes->size() < *size) return ByteView();
  }
  compressed_->skip(*size);
  return bytes;
}

/// The next record as it is stored in the file. Empty at the end. Of an oversized record, it gives only the header.
Result<ByteView> DataReader::next_stored() {
  decompressed_ = false;
  RETURN_IF_ERROR(skip_payload());
  offset_ = position();
  if (offset_ == extent_.end) return ByteView();
  ASSIGN_OR_RETURN(ByteView bytes, input_.peek(kHeaderSize));
  if (!extent_.end && !may_start_record(bytes)) {
    RETURN_IF_ERROR(skip_stray_bytes());
    offset_ = position();
    ASSIGN_OR_RETURN(bytes, input_.peek(kHeaderSize));
  }
  std::uint64_t wanted = kHeaderSize;
  if (bytes.size() == kHeaderSize) {
    const perf_event_header header = header_of(bytes);
    const Result<std::uint64_t> size = size_of(header);
    if (!size) return corrupt(size.error().message);
    if (!is_oversized(header)) wanted = *size;
    payload_ = *size - wanted;
  }
  if (extent_.end && wanted > *extent_.end - offset_) return corrupt("a record runs past the end of the data");
  ASSIGN_OR_RETURN(bytes, input_.peek(wanted));
  if (bytes.size() < wanted) {
    if (!bytes.empty()) note_truncation();
    return ByteView();
  }
  input_.consume(wanted);
  return bytes;
}

/// Skips to the next record, or to the end.
Result<> DataReader::skip_stray_bytes() {
  RETURN_IF_ERROR(stray_.skip_text(input_));
  ASSIGN_OR_RETURN(const ByteView bytes, input_.peek(kHeaderSize));
  if (may_start_record(bytes)) return {};
  const std::string fault = bytes.size() == kHeaderSize ? size_of(header_of(bytes)).error().message : "";
  ASSIGN_OR_RETURN(const bool is_tail, stray_.skip_tail(input_));
  if (!is_tail) return corrupt(fault);
  return {};
}

Result<> DataReader::skip_payload() {
  const std::uint64_t size = std::exchange(payload_, 0);
  if (extent_.end && size > *extent_.end - position()) return corrupt("a record runs past the end of the data");
  ASSIGN_OR_RETURN(const bool whole, input_.skip(size));
  if (!whole) note_truncation();
  return {};
}

/// Handles one of perf's own records, which describe the recording or hold compressed records.
Result<> DataReader::read_tool_record(std::uint32_t type, ByteView record) {
  const std::uint64_t origin = decompressed_ ? 0 : offset_;
  ByteReader in(record, origin);
  in.skip(kHeaderSize, "record header");
  const auto rest = [&in] { return in.take(in.remaining(), "rest"); };
  switch (type) {
    case kAttrRecord: {
      ByteReader start = in;
      start.skip(offsetof(perf_event_attr, size), "event type");
      const auto size = start.read<std::uint32_t>("attribute size");
      const ByteView attr = in.take(size == 0 ? PERF_ATTR_SIZE_VER0 : size, "attributes");
      return in.ok() ? description_.add_event(attr, rest()) : in.status();
    }
    case kBuildIdRecord:
      return description_.add_build_ids(record, origin);
    case kFeatureRecord: {
      const auto feature = in.read<std::uint64_t>("feature");
      const std::uint64_t start = origin + in.position();
      return in.ok() ? description_.add_feature(feature, rest(), start) : in.status();
    }
    case kEventUpdateRecord: {
      const auto what = in.read<std::uint64_t>("kind of update");
      const auto id = in.read<std::uint64_t>("event id");
      const std::string_view text = as_text(rest());
      if (what == kUpdateOfName) description_.name_event(id, text.substr(0, text.find('\0')));
      break;
    }
    case kSimpleperfEventIds:
      return is_oversized(header_of(record)) ? Result<>() : description_.add_event_ids(rest());
    case kTracingDataRecord:
      // perf's data follows the record, but early simpleperf's lies within it.
      if (record.size() > kTracingRecordSize) break;
      [[fallthrough]];
    case kAuxtraceRecord:
      if (decompressed_) return fail("a record with a payload is compressed");
      payload_ =
          type == kAuxtraceRecord ? in.read<std::uint64_t>("trace size") : in.read<std::uint32_t>("tracing size");
      holds_trace_ = holds_trace_ || type == kAuxtraceRecord;
      break;
    case kCompressedRecord:
    case kCompressed2Record:
      if (decompressed_) return fail("a compressed record holds another");
      if (!compressed_) compressed_.emplace();
      compressed_->feed(type == kCompressedRecord ? rest()
                                                  : in.take(in.read<std::uint64_t>("size"), "compressed data"));
      break;
    default:
      break;
  }
  return in.status();
}

/// Checks that a kernel record decodes, and finds its event and time.
Result<DataRecord> DataReader::checked(std::uint32_t type, ByteView record) const {
  if (description_.events().empty()) return corrupt("a record comes before any event is named");
  DataRecord result{.bytes = record, .event = description_.event_of(record, type == PERF_RECORD_SAMPLE)};
  if (!result.event) return result;
  const RecordLayout& layout = description_.events()[*result.event].layout;
  const Result<Record> decoded = decode_record(layout, record, decompressed_ ? 0 : offset_);
  if (!decoded) return corrupt(decoded.error().message);
  if (!layout.sample_id_all || (layout.sample_type & PERF_SAMPLE_TIME) == 0) return result;
  if (const auto* sample = std::get_if<SampleRecord>(&*decoded)) {
    result.time = sample->context.time;
  } else {
    result.time = lacks_trailer(*decoded, record, layout) ? 0 : peek_context(layout, record).time;
  }
  if (result.time == UINT64_MAX) result.time = 0;  // perf's other mark of a synthesized record
  return result;
}

void DataReader::count_sample() {
  if (++samples_ < next_marked_) return;
  marks_ += digest().substr(0, RecordingMarks::kDigitsPerMark);
  next_marked_ = RecordingMarks::next_marked(samples_);
}

RecordingMarks DataReader::marks() const {
  return {.bytes = position() - stray_.size(), .may_be_cut = !extent_.end, .marks = marks_};
}

void DataReader::note_truncation() {
  if (extent_.incomplete.empty()) extent_.incomplete = fmt::format("is truncated in the record at offset {}", offset_);
}

Failure DataReader::corrupt(std::string_view why) const {
  return corrupt_at(offset_, decompressed_ ? fmt::format("in what is compressed there, {}", why) : std::string(why));
}

}  // namespace cfgprof
