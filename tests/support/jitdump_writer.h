#pragma once

#include <elf.h>

#include <string>
#include <vector>

#include "base/bytes/byte_writer.h"

namespace cfgprof::test {

/// The parts of a jitdump, to be joined.
struct Jitdump {
  struct Line {
    std::uint64_t address = 0;
    std::uint32_t line = 0;
    std::string file;
  };

  static constexpr std::uint32_t kV8 = 0xdeadbeef;

  static std::string header(std::uint32_t reserved = 0, std::uint64_t flags = 0) {
    return bytes_of<std::uint32_t>({0x4a695444, 1, 40, EM_X86_64, reserved, 1}) + bytes_of<std::uint64_t>({0, flags});
  }

  static std::string record(std::uint32_t kind, std::uint64_t time, const std::string& body) {
    return bytes_of<std::uint32_t>({kind, static_cast<std::uint32_t>(16 + body.size())}) +
           bytes_of<std::uint64_t>({time}) + body;
  }

  static std::string load(std::uint64_t time, std::uint64_t address, const std::string& name, const std::string& code,
                          std::size_t padding = 0) {
    const std::string fields = bytes_of<std::uint64_t>({0, address, address, code.size(), 0});
    return record(0, time, fields + name + '\0' + code + std::string(padding, '\0'));
  }

  static std::string move(std::uint64_t time, std::uint64_t from, std::uint64_t to, std::uint64_t size) {
    return record(1, time, bytes_of<std::uint64_t>({0, to, from, to, size, 0}));
  }

  static std::string lines(std::uint64_t address, const std::vector<Line>& positions) {
    std::string body = bytes_of<std::uint64_t>({address, positions.size()});
    for (const Line& each : positions) {
      body += bytes_of<std::uint64_t>({each.address}) + bytes_of<std::uint32_t>({each.line, 0}) + each.file + '\0';
    }
    body.resize((body.size() + 7) / 8 * 8);
    return record(2, 0, body);
  }

  template <typename T>
  static std::string bytes_of(std::initializer_list<T> values) {
    ByteWriter out;
    for (const T value : values) out.write(value);
    return std::string(as_text(out.view()));
  }
};

}  // namespace cfgprof::test
