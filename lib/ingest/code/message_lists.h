#pragma once

#include <span>
#include <vector>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"

// Lists in the messages to and from the analyser. Both ends are the same program, so values go in their memory layout.

namespace cfgprof {

template <typename T>
void write_list(ByteWriter& out, std::span<const T> values) {
  out.varint(values.size());
  for (const T& value : values) out.write(value);
}

template <typename T>
std::vector<T> read_list(ByteReader& in) {
  const ByteView bytes = in.take_array(in.count("list"), sizeof(T), "list");
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
  return values;
}

}  // namespace cfgprof
