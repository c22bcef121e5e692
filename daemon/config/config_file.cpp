#include "daemon/config/config_file.h"

#include <sys/stat.h>

#include <map>

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// toml++ asserts on some bad input that it would otherwise report as an error.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include "base/files/file.h"
#include "daemon/config/setting_values.h"
#include "options/collect_options.h"
#include "options/values.h"

namespace cfgprof {
namespace {

constexpr off_t kMaxConfigBytes = 1 << 20;

/// Parses and stores the value of one key. An error message starts with the line number.
using Reader = std::function<Result<>(const std::string& key, const toml::node& value)>;

Failure error_at(const toml::node& value, const std::string& key, std::string_view message) {
  return fail("{}: {}: {}", value.source().begin.line, key, message);
}

/// A scalar value as it would be typed on the command line, so that both can use the same parsers.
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
Reader scalar(T& target, Parse parse) {
  return [&target, parse = std::move(parse)](const std::string& key, const toml::node& value) -> Result<> {
    const auto parsed = text_of(value).and_then(parse);
    if (!parsed) return error_at(value, key, parsed.error().message);
    target = *parsed;
    return {};
  };
}

/// A single value is accepted as a list of one.
Reader list(std::vector<std::string>& target, Result<std::string> (*parse)(std::string_view)) {
  return [&target, parse](const std::string& key, const toml::node& value) -> Result<> {
    if (!value.is_array()) return scalar(target.emplace_back(), parse)(key, value);
    for (const toml::node& item : *value.as_array()) RETURN_IF_ERROR(scalar(target.emplace_back(), parse)(key, item));
    return {};
  };
}

Failure not_a_table(const std::string& key, const toml::node& value) {
  return error_at(value, key, fmt::format("this is a table. Write [{}] on a line of its own, and its keys below", key));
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
                {"namespaces", list(target.namespaces, parse_kubernetes_pattern)},
                {"workloads", list(target.workloads, parse_kubernetes_pattern)},
                {"cgroups", list(target.cgroups, parse_cgroup_pattern)},
                {"commands", list(target.commands, parse_command_pattern)}});
}

Result<> read_label(Labels& target, std::string_view name, const toml::node& value) {
  // Require a string: as a number, version 1.10 would become 1.1, and `paused = true` at the end of the file is a
  // misplaced setting.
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
      if (!added) return error_at(item, fmt::format("{}.{}", key, name.str()), added.error().message);
    }
    return {};
  };
}

Reader clickhouse(Settings& settings) {
  ShippingSettings& shipping = settings.network.shipping;
  return table({{"url", scalar(shipping.server.url, parse_server_url)},
                {"user", scalar(shipping.server.user, parse_name)},
                {"password_file", scalar(settings.password_file, parse_text)},
                {"ca_file", scalar(shipping.server.ca_file, parse_text)},
                {"upload_code", scalar(shipping.upload_code, parse_switch)},
                {"interval", scalar(shipping.interval, parse_interval)}});
}

Reader whole_file(Settings& settings) {
  CollectOptions& collect = settings.collect;
  return table({{"paused", scalar(settings.paused, parse_switch)},
                {"source", scalar(collect.source, source_choices())},
                {"event", scalar(collect.event, parse_name)},
                {"overhead", scalar(collect.overhead, parse_overhead)},
                {"stacks", scalar(collect.stacks, parse_switch)},
                {"flush_interval", scalar(collect.flush_interval, parse_interval)},
                {"tick_limit", scalar(collect.tick_limit, parse_tick_limit)},
                {"listen", scalar(settings.network.listen, parse_listen)},
                {"token_file", scalar(settings.token_file, parse_text)},
                {"clickhouse", clickhouse(settings)},
                {"retention", table({{"max_age", scalar(settings.retention.max_age, parse_max_age)},
                                     {"max_size", scalar(settings.retention.max_bytes, parse_max_size)}})},
                {"include", patterns(collect.rules.include)},
                {"exclude", patterns(collect.rules.exclude)},
                {"labels", labels(collect.labels)}});
}

Result<std::string> read_text(const std::string& path) {
  struct stat status{};
  // Refuse a pipe, which could block a reload for ever.
  if (::stat(path.c_str(), &status) == 0 && path != "/dev/null" &&
      (!S_ISREG(status.st_mode) || status.st_size > kMaxConfigBytes)) {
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
