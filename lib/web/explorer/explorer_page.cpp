#include "web/explorer/explorer_page.h"

#include <fmt/core.h>

#include <ranges>

#include "base/text.h"
#include "embedded.h"
#include "output/json/json_writer.h"
#include "output/shared/palette.h"
#include "output/shared/wording.h"
#include "web/flame/flame_json.h"
#include "web/shared/packed_json.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxEmbeddedFunctions = 3000;
constexpr std::size_t kMaxPackedBytes = 12'000'000;
constexpr std::size_t kMaxListedFunctions = 10'000;
constexpr std::size_t kListedNameColumns = 240;
constexpr std::size_t kListColumns = 20;
constexpr std::size_t kTitleColumns = 120;

/// Escapes every `<`, so that nothing in the JSON can end the script element that holds it.
std::string script_safe(std::string_view json) {
  std::string text;
  for (const char each : json) text += each == '<' ? std::string_view("\\u003c") : std::string_view(&each, 1);
  return text;
}

std::string overview(const Ranking& ranking) {
  if (ranking.sources.empty()) return "Static estimates, made from the code alone";
  return samples_text(ranking.samples, ranking.sources) + recorded_suffix(ranking.window);
}

}  // namespace

ExplorerPage::ExplorerPage(Ranking ranking, const ViewOptions& options)
    : ranking_(std::move(ranking)), options_(options) {
  if (ranking_.functions.size() > kMaxListedFunctions) {
    unlisted_ = ranking_.functions.size() - kMaxListedFunctions;
    ranking_.functions.resize(kMaxListedFunctions);
  }
  for (const HotFunction& hot : ranking_.functions) {
    if (hot.address) listed_.insert(function_key(hot.binary, *hot.address));
  }
}

bool ExplorerPage::add(const FunctionName& function, std::string_view packed) {
  if (listed_.insert(key_of(function)).second) {
    ranking_.functions.push_back({.name = function.name, .address = function.address, .binary = function.module});
  }
  embedded_.push_back(function);
  packed_.append(packed).append("\n");
  return embedded_.size() < kMaxEmbeddedFunctions && packed_.size() < kMaxPackedBytes;
}

void ExplorerPage::add_flame(const FlameGraph& flame) { packed_flame_ = packed_for_page(flame_json(flame)); }

std::string ExplorerPage::index(bool live) const {
  const auto key_text = [](const FunctionName& function) { return key_of(function).text(); };
  std::vector<std::string> notes = ranking_.notes;
  if (std::string caption = caption_of(ranking_.measure); !caption.empty())
    notes.insert(notes.begin(), std::move(caption));
  if (!ranking_.only_binaries.empty()) {
    notes.insert(notes.begin(), fmt::format("this page has only the functions of {}, with their shares of all time",
                                            ranking_.only_binaries.front().name()));
  }
  JsonWriter json(JsonStyle::Page);
  json.object([&] {
    json.field("live", live);
    json.field("overview", overview(ranking_));
    json.field("isTime", ranking_.measure.is_time());
    json.field("notes", notes);
    json.field("weights", options_.edge_labels == EdgeLabels::Weight);
    json.field("embeddedKeys", embedded_ | std::views::transform(key_text));
    json.field("onlyBuilds", ranking_.only_binaries | std::views::transform(build_key));
    json.field("unlisted", unlisted_);
    json.key("firstFlame").object_or_null(first_flame_, [&](const FlameFunction& focus) {
      json.field("focus", excerpt(focus.name, kFlameNameColumns));
      json.field("in", focus.binary);
    });
    json.key("palette").objects(std::views::iota(0U, kHottestStep + 1), [&](unsigned step) {
      const Colour colour = heat_colour(step);
      json.field("fill", hex_of(colour));
      json.field("ink", hex_of(text_colour_on(colour)));
    });
    json.key("functions").objects(ranking_.functions, [&](const HotFunction& hot) {
      json.field("name", excerpt(hot.name, kListedNameColumns));
      if (width_of(printable(hot.name)) > kListColumns)
        json.field("brief", excerpt(brief_name(hot.name, kListColumns), kListedNameColumns));
      json.field("binary", hot.binary.name());
      if (const std::string suffix = ranking_.names.suffix(hot.binary); !suffix.empty()) json.field("suffix", suffix);
      if (hot.address && hot.has_graph) json.field("key", function_key(hot.binary, *hot.address).text());
      json.field("share", hot.share);
      json.field("samples", hot.samples);
    });
  });
  return script_safe(json.text());
}

std::string ExplorerPage::html(bool live) const {
  const std::string title = embedded_.empty() ? "" : excerpt(embedded_.front().name, kTitleColumns) + " · ";
  return fmt::format(fmt::runtime(embedded::explorer_html()), fmt::arg("title", markup_escaped(title)),
                     fmt::arg("connect", live ? "'self'" : "'none'"), fmt::arg("style", embedded::explorer_css()),
                     fmt::arg("index", index(live)), fmt::arg("packed", packed_), fmt::arg("flame", packed_flame_),
                     fmt::arg("script", embedded::explorer_js()));
}

std::string cfg_html(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options) {
  const HotFunction only{function.cfg.name, function.cfg.address, context.binary, function.samples, function.share};
  ExplorerPage page({{only}, context.sources, function.samples, context.window, context.measure}, options);
  page.add({only.binary, only.name, only.address}, packed_for_page(page_function({context, function}, options)));
  return page.standalone();
}

}  // namespace cfgprof
