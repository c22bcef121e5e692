#include "collect/replay/data_description.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

// The numbers of perf's header features.
constexpr std::uint64_t kBuildIds = 2;
constexpr std::uint64_t kEventDescriptions = 12;
constexpr std::uint64_t kClockData = 29;

struct TextFeature {
  std::uint64_t feature;
  std::string DataDescription::* field;
};
constexpr std::array<TextFeature, 5> kTextFeatures{{{3, &DataDescription::host},
                                                    {4, &DataDescription::kernel},
                                                    {6, &DataDescription::architecture},
                                                    {8, &DataDescription::cpu_model},
                                                    {9, &DataDescription::cpu_id}}};

constexpr std::size_t kBuildIdBytes = 20;
constexpr std::uint16_t kStatesBuildIdSize = 1U << 15;

std::string_view until_nul(ByteView bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find('\0'));
}

std::string read_text(ByteReader& in) {
  constexpr std::size_t kMaxTextBytes = 256;
  return std::string(until_nul(in.take(in.read<std::uint32_t>("length"), "text")).substr(0, kMaxTextBytes));
}

bool all_zero(ByteView bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

}  // namespace

std::string unpadded_build_id(ByteView id) {
  if (all_zero(id)) return {};
  for (const std::size_t size : {8U, 16U}) {
    if (id.size() == kBuildIdBytes && all_zero(id.subspan(size))) return to_hex(id.first(size));
  }
  return to_hex(id);
}

Result<> DataDescription::add_event(ByteView attr, ByteView ids) {
  if (attr.size() < PERF_ATTR_SIZE_VER0) return fail("an event is described in only {} bytes", attr.size());
  if (events_.size() == kMaxEvents) return fail("there are more than {} events", kMaxEvents);
  if (event_by_id_.size() + ids.size() / sizeof(std::uint64_t) > kMaxIds) {
    return fail("there are more than {} event ids", kMaxIds);
  }
  RecordedEvent& event = events_.emplace_back();
  std::memcpy(&event.attr, attr.data(), std::min(attr.size(), sizeof event.attr));
  event.layout = RecordLayout::of(event.attr);
  for (ByteReader in(ids); in.remaining() >= sizeof(std::uint64_t);) {
    event_by_id_[in.read<std::uint64_t>("event id")] = events_.size() - 1;
  }
  return {};
}

Result<> DataDescription::add_event_ids(ByteView list) {
  ByteReader in(list);
  for (auto left = in.read<std::uint64_t>("number of ids"); left > 0 && in.ok(); --left) {
    const auto position = in.read<std::uint64_t>("event");
    const auto id = in.read<std::uint64_t>("event id");
    if (position >= events_.size()) return fail("an id is listed for an event that does not exist");
    if (event_by_id_.size() == kMaxIds) return fail("there are more than {} event ids", kMaxIds);
    event_by_id_[id] = position;
  }
  return in.status();
}

Result<> DataDescription::add_build_ids(ByteView records, std::uint64_t origin) {
  constexpr std::size_t kFixedPart = 36;
  ByteReader in(records, origin);
  while (in.ok() && in.remaining() > 0) {
    const auto header = in.read<perf_event_header>("build-id record");
    if (header.size < kFixedPart) in.reject("a build-id record is too short");
    in.skip(sizeof(pid_t), "pid");
    ByteView id = in.take(kBuildIdBytes, "build-id");
    const std::size_t size = in.read<std::uint32_t>("build-id size") & 0xffU;
    const std::string_view path = until_nul(in.take(header.size - kFixedPart, "path"));
    if ((header.misc & kStatesBuildIdSize) != 0) id = id.first(std::min(size, id.size()));

    const unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    const bool of_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
    if (in.ok() && !of_guest && !all_zero(id)) build_ids[std::string(path)].insert(unpadded_build_id(id));
  }
  return in.status();
}

bool DataDescription::wants_feature(std::uint64_t feature) {
  return feature == kBuildIds || feature == kEventDescriptions || feature == kClockData ||
         std::ranges::count(kTextFeatures, feature, &TextFeature::feature) != 0;
}

Result<> DataDescription::add_feature(std::uint64_t feature, ByteView bytes, std::uint64_t origin) {
  if (feature == kBuildIds) return add_build_ids(bytes, origin);
  if (feature == kEventDescriptions) name_events(bytes);
  ByteReader in(bytes);
  for (const TextFeature& text : kTextFeatures) {
    if (text.feature == feature) this->*text.field = read_text(in);
  }
  if (feature == kClockData && in.read<std::uint32_t>("version") == 1) {
    in.skip(sizeof(std::uint32_t), "clock");
    const auto pair = in.read<ClockPair>("times");
    if (in.ok()) clocks = pair;
  }
  return {};
}

void DataDescription::name_events(ByteView bytes) {
  ByteReader in(bytes);
  const auto count = in.read<std::uint32_t>("number of events");
  const auto attr_size = in.read<std::uint32_t>("attribute size");
  for (std::size_t position = 0; position < count && in.ok(); ++position) {
    in.skip(attr_size, "attributes");
    const auto id_count = in.read<std::uint32_t>("number of ids");
    std::string name = read_text(in);
    const ByteView ids = in.take_array(id_count, sizeof(std::uint64_t), "ids");
    if (!ids.empty()) {
      name_event(ByteReader(ids).read<std::uint64_t>("id"), name);
    } else if (in.ok() && count == events_.size()) {
      events_[position].name = std::move(name);
    }
  }
}

void DataDescription::name_event(std::uint64_t id, std::string_view name) {
  if (const auto found = event_by_id_.find(id); found != event_by_id_.end()) events_[found->second].name = name;
}

std::optional<std::size_t> DataDescription::event_of(ByteView record, bool is_sample) const {
  if (events_.size() == 1) return 0;
  // The records that perf synthesizes have an id of zero, and the layout of the first event.
  const std::uint64_t id = peek_event_id(events_.front().layout, record);
  if (const auto found = event_by_id_.find(id); found != event_by_id_.end()) return found->second;
  return id == 0 || !is_sample ? std::optional<std::size_t>(0) : std::nullopt;
}

}  // namespace cfgprof
