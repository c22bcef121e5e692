#pragma once

#include <string>

#include "storage/evidence_reader.h"
#include "support/check.h"

namespace cfgprof::test {

/// All of a build's stored file.
inline std::string stored_code_of(EvidenceReader& reader, const std::string& identity) {
  const std::shared_ptr<LazyBytes> code = must(reader.code(identity));
  std::string all(as_text(code->load(code->unloaded())));
  must(code->status());
  return all;
}

}  // namespace cfgprof::test
