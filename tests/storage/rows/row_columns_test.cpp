#include "storage/rows/row_columns.h"

#include <random>

#include "base/bytes/compression.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

Result<std::vector<FlatRow>> unpack(ByteView packed) {
  ASSIGN_OR_RETURN(RowUnpacker in, RowUnpacker::open(packed));
  std::vector<FlatRow> all;
  for (auto rows = in.next(); !rows.empty(); rows = in.next()) all.insert(all.end(), rows.begin(), rows.end());
  RETURN_IF_ERROR(in.status());
  return all;
}

TEST_CASE("rows of any number and width come back as they were packed") {
  const int count = GENERATE(0, 1, 128, 129, 256, 16'384, 16'385);
  const int bits = GENERATE(1, 9, 64);
  std::mt19937_64 random(count + bits);
  const auto number = [&] { return random() >> (64 - bits); };
  std::vector<FlatRow> rows(count);
  RowPacker packer;
  for (FlatRow& row : rows) {
    row = {FileOffset{number()}, FileOffset{number()}, number(), {number(), number(), static_cast<float>(number())}};
    packer.add(row);
  }
  CHECK(std::ranges::equal(must(unpack(packer.finish())), rows, [](const FlatRow& a, const FlatRow& b) {
    return a.first == b.first && a.second == b.second && a.extra == b.extra && a.tally == b.tally;
  }));
}

TEST_CASE("a malformed chunk is refused") {
  const auto refusal = [](const Bytes& plain) { return error_of(unpack(compress(plain))); };
  CHECK_THAT(refusal({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}), Catch::Contains("number of rows"));
  CHECK_THAT(refusal({1, 0, 0, 0, 0, 9}), Catch::Contains("too wide"));
  CHECK_THAT(refusal({2, 0, 0, 0, 0, 1, 7}), Catch::Contains("column"));
  CHECK_THAT(refusal({1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1}), Catch::Contains("weight"));
}

}  // namespace
}  // namespace cfgprof::test
