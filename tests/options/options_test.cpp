#include <rapidcheck/catch.h>

#include <cstdlib>
#include <ctime>

#include "analysis/estimate/analyser.h"
#include "analysis/estimate/estimate.h"
#include "base/bytes/compression.h"
#include "model/code/analysis_codec.h"
#include "options/time_values.h"
#include "options/values.h"
#include "query/names/name_match.h"
#include "support/check.h"
#include "support/random_cfg.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

AnalysedFunction random_analysis(std::uint32_t seed) {
  Cfg cfg = random_cfg(seed, 2 + (seed % 20)).cfg();
  cfg.name.clear();
  cfg.architecture = {};
  return {cfg, estimate(cfg, Strategy::Heuristic)};
}

TEST_CASE("an analysis survives encoding") {
  rc::prop("round trip", [](std::uint32_t seed) {
    const AnalysedFunction function = random_analysis(seed);
    RC_ASSERT(must(decode_analysis(encode_analysis(function))) == function);
  });
}

TEST_CASE("the analyses of a real program survive encoding, all but their names") {
  const Program program = must(ElfImage::open("/usr/bin/gzip").and_then(Program::open));
  REQUIRE(program.function_count() > 50);
  for (std::size_t i = 0; i < program.function_count(); ++i) {
    AnalysedFunction function = must(analyse(program, function_id(i), Strategy::Heuristic));
    INFO(function.cfg.name);
    function.cfg.name.clear();
    function.cfg.symbol.clear();
    function.cfg.architecture = {};
    CHECK((must(decode_analysis(encode_analysis(function))) == function));
  }
}

TEST_CASE("a changed analysis is refused, or its indices are all in range") {
  rc::prop("one byte changed", [](std::uint32_t seed, std::uint32_t position, std::uint8_t value) {
    Bytes plain = must(decompress(encode_analysis(random_analysis(seed)), 1 << 20));
    plain[position % plain.size()] = value;
    const Result<AnalysedFunction> function = decode_analysis(compress(plain));
    if (!function) return;
    const Cfg& cfg = function->cfg;
    RC_ASSERT(index_of(cfg.entry) < cfg.blocks.size());
    for (const Edge& edge : cfg.edges) RC_ASSERT(index_of(edge.to.value_or(edge.from)) < cfg.blocks.size());
    for (const Block& block : cfg.blocks) {
      RC_ASSERT(block.first_edge + block.edge_count <= cfg.edges.size());
      RC_ASSERT(block.first_instruction + block.instruction_count <= cfg.instructions.size());
    }
  });
}

TEST_CASE("a name may be typed short or in another case; anything further is only a suggestion") {
  using enum NameMatch;
  const std::vector<std::tuple<std::string, std::string, NameMatch>> cases{
      {"deflate", "deflate", Exact},
      {"deflate", "deflate.cold", Shortened},
      {"deflate", "deflate.cold.1", Shortened},
      {"deflate", "deflate.colder", None},
      {"deflate.constprop.0", "deflate", Shortened},
      {"void db::Table::scan<int>(int) const", "scan", Shortened},
      {"void db::Table::scan<int>(int) const", "Table::scan", Shortened},
      {"void db::Table::scan<int>(int) const", "scan<int>", Shortened},
      {"db::Table::scan(int)", "scan(int)", Shortened},
      {"Square::area(long) const", "Square::area(long)", Shortened},
      {"long fold<long, 4>(long const*)", "fold<long,4>", Shortened},
      {"db::Less::operator()(void (*)(int)) const", "Less::operator()", Shortened},
      {"db::Key::operator<(db::Key const&)", "operator<", Shortened},
      {"(anonymous namespace)::parse(char*)", "parse", Shortened},
      {"<app::Lexer as core::iter::Iterator>::next", "next", Shortened},
      {"net/http.(*Server).Serve", "(*Server).Serve", Shortened},
      {"sqlite3VdbeExec", "sqlite3vdbeexec", OtherCase},
      {"longest_match", "longest_mtach", Similar},
      {"longest_match", "match", Similar},
      {"longest_match", "deflate", None},
  };
  for (const auto& [name, typed, expected] : cases) {
    CAPTURE(name, typed);
    CHECK(match_name(name, typed) == expected);
  }
}

TEST_CASE("percentages, choices and labels are taken as people type them") {
  for (const char* text : {"0.5", "0.5%", " 0,5 % ", ".5\r\n"}) CHECK(must(parse_percent(text)) == 0.005);
  for (const char* text : {"", "%", "-1", "101", "nan", "1x"}) {
    CHECK_THAT(error_of(parse_percent(text)), Contains("not a percentage"));
  }

  const Choices<int> choices{{"text", 1}, {"json", 2}};
  CHECK(must(choices(" JSON\r")) == 2);
  CHECK(error_of(choices("xml")) == "'xml' is not one of text|json");

  Labels labels;
  must(add_label(labels, " flags = -DA=1 "));
  CHECK(labels == Labels{{"flags", "-DA=1"}});
  CHECK_THAT(error_of(add_label(labels, "flags=other")), Contains("two values"));
  CHECK_THAT(error_of(add_label(labels, "flags")), Contains("not KEY=VALUE"));
  CHECK_THAT(error_of(add_label(labels, "long=" + std::string(1024, 'x'))), Contains("at most 1024"));
  for (const char* text : {"unit=a", " Container =a", "pod="}) {
    CHECK_THAT(error_of(add_label(labels, text)), Contains("reserved"));
    must(add_label_to_match(labels, text));
  }
}

TEST_CASE("process ids are taken singly or in lists") {
  for (const char* text : {"12,34", "12 34", "12\r\n34\r\n", " 12 , 34", "12,34,12"}) {
    std::vector<pid_t> pids;
    must(add_pids(pids, text));
    CHECK(pids == std::vector{12, 34});
  }
  for (const char* text : {"", "0", "-1", "12,", "12,,34", "12-34", "99999999999"}) {
    std::vector<pid_t> pids;
    CHECK_THAT(error_of(add_pids(pids, text)), Contains("not a process id"));
  }
}

TEST_CASE("lengths of time are taken as people type them") {
  for (const char* text : {"90", "90s", "1.5m", "1,5 Min", "1m30s", "1 minute 30 seconds", "90000ms"}) {
    CAPTURE(text);
    CHECK(must(parse_duration(text)) == 90s);
  }
  for (const char* text : {"", "0", "-5s", "1m30", "1 30m", "1,000s", "5 parsecs", "inf", "999999w"}) {
    CAPTURE(text);
    CHECK_THAT(error_of(parse_duration(text)), Contains("not a length of time"));
  }
}

TEST_CASE("times are taken as people type them, and ambiguous ones are refused") {
  ::setenv("TZ", "EET-2", 1);
  ::tzset();
  const Timestamp moment(1'769'868'000s);  // 2026-01-31 14:00 UTC
  const Timestamp now = moment + 2h;
  for (const char* text : {"2h", "2 hours ago", "-2H", "1769868000", "@1769868000.25", "2026-01-31T14:00:00Z",
                           "2026-01-31 14:00 UTC", "2026/1/31 16:00", "2026-01-31T15:00:00.5+01:00", "20260131T140000Z",
                           "16:00", "16:00:00", "14:00Z", "Today 16:00"}) {
    CAPTURE(text);
    CHECK(must(parse_time(text, now)) == moment);
  }
  for (const char* text : {"Today", "2026-01-31", "20260131"}) CHECK(must(parse_time(text, now)) == moment - 16h);
  CHECK(must(parse_time("yesterday", now)) == moment - 40h);
  CHECK(must(parse_time("yesterday 23:00", now)) == moment - 17h);
  CHECK(must(parse_time("9:00", now)) == moment - 7h);
  CHECK(must(parse_time("yesterday", now + 24h)) == moment - 16h);
  for (const char* text :
       {"", "30", "01/02/2026", "2026-02-30", "2026-01-31 25:00", "1769868000.x", "24:30", "4:00pm", "today1"}) {
    CAPTURE(text);
    CHECK_THAT(error_of(parse_time(text, now)), Contains("is not a time"));
  }
  CHECK_THAT(error_of(parse_time("1769868000000", now)), Contains("not milliseconds"));
}

}  // namespace
}  // namespace cfgprof::test
