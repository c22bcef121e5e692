#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "base/numbering.h"
#include "output/formats/file_formats.h"
#include "output/formats/pprof_encoder.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace pprof {
namespace {

/// Encodes a profile as pprof's protocol buffer.
class PprofWriter : Encoder {
 public:
  std::string write(const TimeProfile& profile) && {
    const bool is_time = profile.measure.is_time();
    add_type(ProfileField::SampleType, "samples", "count");
    for (const ProfileField field : {ProfileField::SampleType, ProfileField::PeriodType}) {
      add_type(field, is_time ? "cpu" : profile.measure.event, is_time ? "nanoseconds" : "count");
    }
    if (profile.window) {
      profile_.add_int64(ProfileField::Time, profile.window->start.time_since_epoch().count());
      profile_.add_int64(ProfileField::Duration, (profile.window->end - profile.window->start).count());
    }
    if (const std::string caption = caption_of(profile.measure); !caption.empty()) {
      profile_.add_int64(ProfileField::Comment, string_index(caption));
    }
    // pprof takes the first mapping for the main program, so [kernel] must not come first.
    first_locations_.resize(profile.modules.size());
    for (const bool is_file : {true, false}) {
      for (std::size_t i = 0; i < profile.modules.size(); ++i) {
        const SampledModule& module = profile.modules[i];
        if ((module.module.kind == ModuleKind::File) == is_file) first_locations_[i] = add_module(module);
      }
    }
    add_samples(profile);
    // Periods vary, so each sample has its own cost. This mean is for readers that require a period.
    profile_.add_int64(ProfileField::Period, as_value(Frequency::from_double(cost_ / std::max(samples_, 1.0)).value()));
    return gzipped_file();
  }

 private:
  /// Returns the id of each function's first location.
  std::vector<std::uint64_t> add_module(const SampledModule& module) {
    add_mapping(module);
    std::vector<std::uint64_t> first_locations;
    first_locations.reserve(module.functions.size());
    for (const SampledFunction& function : module.functions) {
      first_locations.push_back(locations_ + 1);
      for (std::size_t i = 0; i < function.addresses.size(); ++i) add_location(function, i);
    }
    return first_locations;
  }

  void add_mapping(const SampledModule& module) {
    Message<MappingField> message(profile_, ProfileField::Mapping);
    message.add_uint64(MappingField::Id, ++mappings_);
    const auto first = std::ranges::find_if(module.segments, &LoadSegment::executable);
    if (first != module.segments.end()) {
      const auto last =
          std::ranges::find_if(module.segments.rbegin(), module.segments.rend(), &LoadSegment::executable);
      message.add_uint64(MappingField::Start, raw(first->address));
      message.add_uint64(MappingField::Limit, raw(last->address + last->size));
      message.add_uint64(MappingField::FileOffset, raw(first->offset));
    }
    message.add_int64(MappingField::FileName, string_index(module.module.path));
    message.add_int64(MappingField::BuildId, string_index(module.module.build_id));
    message.add_bool(MappingField::HasFunctions, true);
    const bool has_source =
        std::ranges::any_of(module.functions, [](const SampledFunction& each) { return !each.source.empty(); });
    for (const auto field : {MappingField::HasFileNames, MappingField::HasLines, MappingField::HasInlineFrames}) {
      message.add_bool(field, has_source);
    }
  }

  std::uint32_t function_id(const std::string& name, const std::string& symbol, const std::string& file,
                            std::uint32_t line) {
    const auto [id, is_new] = functions_({mappings_, name, symbol, file, line});
    if (!is_new) return id;
    Message<FunctionField> message(profile_, ProfileField::Function);
    message.add_uint64(FunctionField::Id, id);
    message.add_int64(FunctionField::Name, string_index(name));
    message.add_int64(FunctionField::SystemName, string_index(symbol.empty() ? name : symbol));
    message.add_int64(FunctionField::FileName, string_index(file));
    message.add_int64(FunctionField::StartLine, line);
    return id;
  }

  void add_location(const SampledFunction& function, std::size_t index) {
    const SourceMap& source = function.source;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> lines;  // function and number, innermost first
    for (const SourcePosition* at = source.innermost(index); at != nullptr; at = source.caller_of(*at)) {
      const SourceFunction& declared = source.functions[at->function];
      // A symbol has the scope and the types that DWARF can leave out.
      const bool by_symbol = !at->inlined_at && (!function.symbol.empty() || declared.name.empty());
      lines.emplace_back(
          function_id(by_symbol ? function.name : declared.name, by_symbol ? function.symbol : declared.linkage_name,
                      source.files[at->file], declared.line),
          at->line);
    }
    if (lines.empty()) lines.emplace_back(function_id(function.name, function.symbol, "", 0), 0);

    Message<LocationField> message(profile_, ProfileField::Location);
    message.add_uint64(LocationField::Id, ++locations_);
    message.add_uint64(LocationField::Mapping, mappings_);
    message.add_uint64(LocationField::Address, raw(function.addresses[index].address));
    for (const auto& [id, number] : lines) {
      Message<LineField> line(message, LocationField::Line);
      line.add_uint64(LineField::Function, id);
      line.add_int64(LineField::Number, number);
    }
  }

  std::uint64_t marker_location(FrameKind kind) {
    const auto [entry, is_new] = marker_locations_.try_emplace(kind, locations_ + 1);
    if (!is_new) return entry->second;
    const std::uint32_t function = function_id(std::string(marker_name(kind)), "", "", 0);
    Message<LocationField> message(profile_, ProfileField::Location);
    message.add_uint64(LocationField::Id, ++locations_);
    Message<LineField>(message, LocationField::Line).add_uint64(LineField::Function, function);
    return locations_;
  }

  void add_samples(const TimeProfile& profile) {
    const std::vector<StackFrame>& frames = profile.stacks.frames;
    std::vector<std::uint64_t> stack;
    for (std::size_t innermost = 0; innermost < frames.size(); ++innermost) {
      if (frames[innermost].count == 0 && frames[innermost].weight == 0) continue;
      stack.clear();
      std::size_t at = innermost;
      for (; frames[at].kind != FrameKind::Thread; at = frames[at].parent) {
        if (const SampledPlace place = profile.places[at]; frames[at].kind == FrameKind::Code) {
          stack.push_back(first_locations_[place.module][place.function] + place.address);
        } else if (profile.has_stacks) {
          stack.push_back(marker_location(frames[at].kind));
        }
      }
      if (stack.empty()) stack.push_back(marker_location(FrameKind::Truncated));
      add_sample(frames[innermost], stack, profile.stacks.threads[raw(frames[at].at.offset)]);
    }
  }

  void add_sample(const StackFrame& frame, const std::vector<std::uint64_t>& stack, const std::string& thread) {
    samples_ += static_cast<double>(frame.count);
    if (frame.count > 0) cost_ += frame.weight;
    const std::array values{as_value(frame.count), as_value(Frequency::from_double(frame.weight).value())};
    Message<SampleField> message(profile_, ProfileField::Sample);
    message.add_packed_uint64(SampleField::Location, stack.begin(), stack.end());
    message.add_packed_int64(SampleField::Value, values.begin(), values.end());
    if (thread.empty()) return;
    Message<LabelField> label(message, SampleField::Label);
    label.add_int64(LabelField::Key, string_index("thread"));
    label.add_int64(LabelField::Text, string_index(thread));
  }

  Numbering<std::tuple<std::uint64_t, std::string, std::string, std::string, std::uint32_t>> functions_{1};
  std::vector<std::vector<std::uint64_t>> first_locations_;  // by module and function
  std::map<FrameKind, std::uint64_t> marker_locations_;
  std::uint64_t mappings_ = 0;
  std::uint64_t locations_ = 0;
  double samples_ = 0;
  double cost_ = 0;
};

}  // namespace
}  // namespace pprof

std::string pprof_profile(const TimeProfile& profile) { return pprof::PprofWriter().write(profile); }

}  // namespace cfgprof
