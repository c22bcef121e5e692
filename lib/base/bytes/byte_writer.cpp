#include "base/bytes/byte_writer.h"

namespace cfgprof {

void ByteWriter::append(ByteView bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

}  // namespace cfgprof
