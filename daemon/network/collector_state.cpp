#include "daemon/network/collector_state.h"

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"

namespace cfgprof {

// Both ends are the same program, so values are sent in their memory layout.
Bytes encode(const CollectorState& state) {
  ByteWriter out;
  out.write(state.alive_at);
  out.write(state.paused);
  out.write(state.storing);
  out.text(state.source ? name_of(*state.source) : "");
  out.write(state.overhead_limit);
  out.write(state.stored_until);
  out.write(state.totals.kept);
  out.write(state.totals.profiled_cpu);
  out.write(state.totals.added_cpu);
  for (const auto& [reason, count] : state.totals.dropped) {
    out.text(reason);
    out.write(count);
  }
  return out.take();
}

Result<CollectorState> decode_collector_state(ByteView bytes) {
  ByteReader in(bytes);
  CollectorState state{.alive_at = in.read<Nanoseconds>("alive_at"),
                       .paused = in.read<bool>("paused"),
                       .storing = in.read<bool>("storing"),
                       .source = source_kind_named(in.text("source")),
                       .overhead_limit = in.read<double>("overhead_limit"),
                       .stored_until = Timestamp(in.read<Nanoseconds>("stored_until")),
                       .totals = {.kept = in.read<std::uint64_t>("kept"),
                                  .profiled_cpu = in.read<Nanoseconds>("profiled_cpu"),
                                  .added_cpu = in.read<Nanoseconds>("added_cpu")}};
  while (in.ok() && in.remaining() > 0) {
    const std::string reason(in.text("reason"));
    state.totals.dropped[reason] = in.read<std::uint64_t>("count");
  }
  RETURN_IF_ERROR(in.status());
  return state;
}

}  // namespace cfgprof
