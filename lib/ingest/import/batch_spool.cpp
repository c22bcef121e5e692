#include "ingest/import/batch_spool.h"

#include <unistd.h>

#include <cstring>

#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"
#include "base/files/temporary_file.h"

namespace cfgprof {
namespace {

struct ListSize {
  std::size_t plain = 0;
  std::size_t compressed = 0;
};

Result<> read_back(const FileDescriptor& file, void* into, std::size_t size) {
  if (std::cmp_equal(::read(file.get(), into, size), size)) return {};
  return fail_errno("cannot read a temporary file back");
}

// Only this process reads the file, so rows are written in their in-memory layout.
template <typename Row>
Result<> spill(const FileDescriptor& file, std::vector<Row>& rows) {
  static_assert(std::is_trivially_copyable_v<Row>);
  const ByteView plain(reinterpret_cast<const std::uint8_t*>(rows.data()), rows.size() * sizeof(Row));
  const Bytes frame = compress(plain);
  ByteWriter out;
  out.write(ListSize{plain.size(), frame.size()});
  out.append(frame);
  rows = std::vector<Row>();
  return write_temporary(file, as_text(out.view()));
}

template <typename Row>
Result<> restore(const FileDescriptor& file, std::vector<Row>& rows) {
  ListSize size;
  RETURN_IF_ERROR(read_back(file, &size, sizeof size));
  Bytes frame(size.compressed);
  RETURN_IF_ERROR(read_back(file, frame.data(), frame.size()));
  ASSIGN_OR_RETURN(const Bytes plain, decompress(frame, size.plain));
  rows.resize(plain.size() / sizeof(Row));
  if (!rows.empty()) std::memcpy(static_cast<void*>(rows.data()), plain.data(), rows.size() * sizeof(Row));
  return {};
}

}  // namespace

Result<> BatchSpool::add(Batch batch) {
  if (!file_.is_open()) {
    ASSIGN_OR_RETURN(file_, make_temporary_file());
  }
  for (EvidenceGroup& group : batch.evidence.groups) {
    RETURN_IF_ERROR(spill(file_, group.branches));
    RETURN_IF_ERROR(spill(file_, group.ranges));
    RETURN_IF_ERROR(spill(file_, group.ticks));
    RETURN_IF_ERROR(spill(file_, group.stacks.frames));
  }
  without_rows_.push_back(std::move(batch));
  return {};
}

Result<> BatchSpool::drain(const std::function<Result<>(Batch)>& visit) {
  if (file_.is_open()) ::lseek(file_.get(), 0, SEEK_SET);
  for (Batch& batch : without_rows_) {
    for (EvidenceGroup& group : batch.evidence.groups) {
      RETURN_IF_ERROR(restore(file_, group.branches));
      RETURN_IF_ERROR(restore(file_, group.ranges));
      RETURN_IF_ERROR(restore(file_, group.ticks));
      RETURN_IF_ERROR(restore(file_, group.stacks.frames));
    }
    RETURN_IF_ERROR(visit(std::move(batch)));
  }
  *this = {};
  return {};
}

}  // namespace cfgprof
