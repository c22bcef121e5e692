#include "daemon/config/config_file.h"

#include <sys/stat.h>

#include <map>

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// Its parser asserts things of its input that it goes on to report as errors.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include "base/files/file.h"
#include "daemon/config/setting_values.h"
#include "options/collect_options.h"
#include "options/values.h"

namespace cfgprof {
namespace {

constexpr off_t kMaxBytes = 1 << 20;

/// Takes the value of a key. An error starts with the line.
using Reader = std::function<Result<>(const std::string& key, const toml::node& value)>;

Failure fault(const toml::node& value, const std::string& key, std::string_view message) {
  return fail("{}: {}: {}", value.source().begin.line, key, message);
}

/// As it would be typed on the command line.
Result<std::string> text_of(const toml::node& value) {
  if (const auto* text = value.as_string()) {
    if (text->get().find('\0') != std::string::npos) return fail("the value holds a zero byte");
    return text->get();
  }
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = value.as_boolean()) return flag->get() ? "true" : "false";
  return fail("this takes one number or one text in quotes");
}

template <typename T, typename Parse>
Reader one(T& target, Parse parse) {
  return [&target, parse = std::move(parse)](const std::string& key, const toml::node& value) -> Result<> {
    const auto parsed = text_of(value).and_then(parse);
    if (!parsed) return fault(value, key, parsed.error().message);
    target = *parsed;
    return {};
  };
}

/// A lone value stands for a list of one.
Reader list(std::vector<std::string>& target, Result<std::string> (*parse)(std::string_view)) {
  return [&target, parse](const std::string& key, const toml::node& value) -> Result<> {
    if (!value.is_array()) return one(target.emplace_back(), parse)(key, value);
    for (const toml::node& item : *value.as_array()) RETURN_IF_ERROR(one(target.emplace_back(), parse)(key, item));
    return {};
  };
}

Failure not_a_table(const std::string& key, const toml::node& value) {
  return fault(value, key, fmt::format("this is a table. Write [{}] on a line of its own, and its keys below", key));
}

Reader table(std::map<std::string, Reader> readers) {
  return [readers = std::move(readers)](const std::string& key, const toml::node& value) -> Result<> {
    if (!value.is_table()) return not_a_table(key, value);
    for (const auto& [name, item] : *value.as_table()) {
      const std::string full_name = (key.empty() ? "" : key + '.') + std::string(name.str());
      if (const auto reader = readers.find(std::string(name.str())); reader != readers.end()) {
        RETURN_IF_ERROR(reader->second(full_name, item));
        continue;
      }
      std::string known;
      for (const auto& [each, reader] : readers) known += (known.empty() ? "" : ", ") + each;
      return fail("{}: unknown key '{}'. The keys {} are {}", name.source().begin.line, full_name,
                  key.empty() ? "before the first table" : "under [" + key + "]", known);
    }
    return {};
  };
}

Reader patterns(ProcessPatterns& target) {
  return table({{"units", list(target.units, parse_name_pattern)},
                {"containers", list(target.containers, parse_name_pattern)},
                {"pods", list(target.pods, parse_pod_pattern)},
                {"cgroups", list(target.cgroups, parse_cgroup_pattern)},
                {"commands", list(target.commands, parse_command_pattern)}});
}

Result<> read_label(Labels& target, std::string_view name, const toml::node& value) {
  // As a number, version 1.10 would become 1.1. And `paused = true`, added at the end of the file, is no label.
  if (!value.is_string()) return fail("a label's value goes in quotes, and a setting goes before the first table");
  if (name.find('=') != std::string_view::npos) return fail("a label's key cannot hold =");
  ASSIGN_OR_RETURN(const std::string text, text_of(value));
  return add_label(target, fmt::format("{}={}", name, text));
}

Reader labels(Labels& target) {
  return [&target](const std::string& key, const toml::node& value) -> Result<> {
    if (!value.is_table()) return not_a_table(key, value);
    for (const auto& [name, item] : *value.as_table()) {
      const Result<> added = read_label(target, name.str(), item);
      if (!added) return fault(item, fmt::format("{}.{}", key, name.str()), added.error().message);
    }
    return {};
  };
}

Reader clickhouse(NetworkOptions& network) {
  ShippingSettings& shipping = network.shipping;
  return table({{"url", one(shipping.server.url, parse_server_url)},
                {"user", one(shipping.server.user, parse_name)},
                {"password_file", one(network.password_file, parse_text)},
                {"ca_file", one(shipping.server.ca_file, parse_text)},
                {"upload_code", one(shipping.upload_code, parse_switch)},
                {"interval", one(shipping.interval, parse_shipping_interval)}});
}

Reader whole_file(Settings& settings) {
  CollectOptions& collect = settings.collect;
  return table({{"paused", one(settings.paused, parse_switch)},
                {"source", one(collect.source, source_choices())},
                {"event", one(collect.event, parse_name)},
                {"overhead", one(collect.overhead, parse_overhead)},
                {"flush_interval", one(collect.flush_interval, parse_flush_interval)},
                {"tick_limit", one(collect.tick_limit, parse_tick_limit)},
                {"listen", one(settings.network_options.listen, parse_listen)},
                {"token_file", one(settings.network_options.token_file, parse_text)},
                {"clickhouse", clickhouse(settings.network_options)},
                {"retention", table({{"max_age", one(settings.retention.max_age, parse_max_age)},
                                     {"max_size", one(settings.retention.max_bytes, parse_max_size)}})},
                {"include", patterns(collect.rules.include)},
                {"exclude", patterns(collect.rules.exclude)},
                {"labels", labels(collect.labels)}});
}

Result<std::string> read_text(const std::string& path) {
  struct stat status{};
  // A pipe could keep a reload waiting for ever.
  if (::stat(path.c_str(), &status) == 0 && path != "/dev/null" &&
      (!S_ISREG(status.st_mode) || status.st_size > kMaxBytes)) {
    return fail("{} is not a configuration: that is an ordinary file of at most 1 MiB", path);
  }
  ASSIGN_OR_RETURN(std::string text, read_file(path));
  if (text.find('\0') != std::string::npos) return fail("{} is not UTF-8 text. Save it as that", path);
  return text;
}

}  // namespace

Result<Settings> read_config_file(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, read_text(path));
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    return fail("{}:{}: this is not TOML, where text goes in straight quotes, as in source = \"timer\". {}", path,
                parsed.error().source().begin.line, parsed.error().description());
  }
  Settings settings;
  const Result<> read = whole_file(settings)("", parsed.table());
  if (!read) return fail("{}:{}", path, read.error().message);
  return settings;
}

}  // namespace cfgprof
