#pragma once

#include <map>
#include <memory>
#include <set>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "binary/unwind/frame_rules.h"
#include "ingest/stacks/unwind_messages.h"

namespace cfgprof {

/// The half of unwinding that parses binaries and reads stacks, and so runs only in a confined process.
class UnwindServer {
 public:
  Result<Bytes> answer(ByteView bytes, FileDescriptor file);

 private:
  Result<Bytes> unwind(ByteReader& request);
  void unwind_one(std::span<const CodeMapping> space, const ThreadState& thread, ByteWriter& reply);
  void limit_mapped_pages();
  void limit_cached_rules();

  std::map<UnwindFileId, std::unique_ptr<FrameRules>> files_;  // null for one that cannot be used
  std::set<UnwindFileId> newly_damaged_;
  std::set<UnwindFileId> damaged_;
  MappedArea shared_;
};

}  // namespace cfgprof
