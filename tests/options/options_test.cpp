#include <cstdlib>
#include <ctime>

#include "options/time_values.h"
#include "options/values.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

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
