#include "output/formats/go_profile.h"

#include <array>

#include "base/numbering.h"
#include "model/profile/frequency.h"
#include "output/formats/pprof_encoder.h"

namespace cfgprof {
namespace pprof {
namespace {

class GoProfileWriter : Encoder {
 public:
  std::string write(const SourceCalls& calls) && {
    // Go reads only the type `samples`. Viewers show the last one, whose name says what the numbers are.
    add_type(ProfileField::SampleType, "samples", "count");
    add_type(ProfileField::SampleType, "calls", "times");
    add_type(ProfileField::PeriodType, "calls", "times");
    profile_.add_int64(ProfileField::Period, 1);
    // Go adds up all the counts, which must not overflow.
    constexpr double kMaxTotal = 1e18;
    double total = 0;
    for (const auto& [call, count] : calls) total += count;
    const double scale = total > kMaxTotal ? kMaxTotal / total : 1;
    for (const auto& [call, count] : calls) add_sample(call, as_value(Frequency::from_double(count * scale).value()));
    return gzipped_file();
  }

 private:
  std::uint32_t function_id(const std::string& name, std::uint32_t start_line) {
    const auto [id, is_new] = functions_({name, start_line});
    if (!is_new) return id;
    Message<FunctionField> message(profile_, ProfileField::Function);
    message.add_uint64(FunctionField::Id, id);
    message.add_int64(FunctionField::Name, string_index(name));
    message.add_int64(FunctionField::StartLine, start_line);
    return id;
  }

  std::uint64_t location_id(std::uint32_t function, std::uint32_t number) {
    const auto [id, is_new] = locations_({function, number});
    if (!is_new) return id;
    Message<LocationField> message(profile_, ProfileField::Location);
    message.add_uint64(LocationField::Id, id);
    Message<LineField> line(message, LocationField::Line);
    line.add_uint64(LineField::Function, function);
    line.add_int64(LineField::Number, number);
    return id;
  }

  void add_sample(const SourceCall& call, std::int64_t count) {
    if (count == 0) return;
    const std::array stack{location_id(function_id(call.callee, 0), 0),
                           location_id(function_id(call.caller, call.start_line), call.line)};
    const std::array values{count, count};
    Message<SampleField> message(profile_, ProfileField::Sample);
    message.add_packed_uint64(SampleField::Location, stack.begin(), stack.end());
    message.add_packed_int64(SampleField::Value, values.begin(), values.end());
  }

  Numbering<std::pair<std::string, std::uint32_t>> functions_{1};
  Numbering<std::pair<std::uint32_t, std::uint32_t>> locations_{1};
};

}  // namespace
}  // namespace pprof

std::string go_profile(const SourceCalls& calls) { return pprof::GoProfileWriter().write(calls); }

}  // namespace cfgprof
