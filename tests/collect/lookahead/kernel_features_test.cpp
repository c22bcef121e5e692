// Which build of the BPF program a kernel gets, going by its type information.

#include "collect/lookahead/kernel_features.h"

#include <bpf/btf.h>

#include <memory>
#include <set>

#include "support/check.h"

namespace cfgprof::test {
namespace {

using Features = std::set<std::string>;

/// The verdict on a kernel that has everything but these.
Result<HelperSet> choose_without(const Features& missing) {
  const std::unique_ptr<btf, decltype(&btf__free)> owner(btf__new_empty(), btf__free);
  btf* types = owner.get();
  const int word = btf__add_int(types, "long", 8, 0);
  btf__add_enum(types, "bpf_func_id", 4);
  for (const std::string helper : {"ringbuf_output", "task_storage_get", "get_current_task_btf", "for_each_map_elem",
                                   "task_pt_regs", "find_vma", "loop"}) {
    if (!missing.contains(helper)) btf__add_enum_value(types, ("BPF_FUNC_" + helper).c_str(), 0);
  }
  const auto add_struct = [&](const char* name, std::initializer_list<const char*> fields) {
    const int id = btf__add_struct(types, name, 8);
    for (const char* field : fields) {
      if (!missing.contains(field)) btf__add_field(types, field, word, 0, 0);
    }
    return id;
  };
  add_struct("bpf_ctx_convert", {"BPF_PROG_TYPE_XDP_prog", "BPF_PROG_TYPE_PERF_EVENT_prog"});
  const int unnamed = add_struct(nullptr, {"mm_mt", "mm_rb"});
  add_struct("mm_struct", {});
  btf__add_field(types, nullptr, unnamed, 0, 0);
  if (!missing.contains("up_read_work")) btf__add_var(types, "up_read_work", BTF_VAR_STATIC, word);
  return choose_helpers(*types);
}

TEST_CASE("a kernel gets the build whose helpers it has, with either tree of mappings") {
  CHECK(choose_without({"up_read_work", "mm_rb"}) == HelperSet::Current);    // Linux 6.1
  CHECK(choose_without({"up_read_work", "mm_mt"}) == HelperSet::Current);    // RHEL 9.4
  CHECK(choose_without({"loop", "find_vma", "mm_mt"}) == HelperSet::Older);  // Linux 5.15
  CHECK(choose_without({"find_vma"}) == HelperSet::Older);
  CHECK(choose_without({"loop"}) == HelperSet::Older);
}

TEST_CASE("a refusal names what the kernel lacks") {
  const auto [missing, named] = GENERATE(table<Features, std::string>({
      {Features{"BPF_PROG_TYPE_PERF_EVENT_prog"}, "CONFIG_BPF_EVENTS"},
      {Features{"loop", "for_each_map_elem", "task_pt_regs"}, "bpf_for_each_map_elem"},
      {Features{"loop", "find_vma", "task_pt_regs"}, "bpf_task_pt_regs"},
      {Features{"task_storage_get"}, "bpf_task_storage_get"},
      {Features{"find_vma", "up_read_work"}, "up_read_work"},
      {Features{"mm_mt", "mm_rb"}, "mappings in a way"},
  }));
  CAPTURE(named);
  CHECK(error_of(choose_without(missing)).find(named) != std::string::npos);
}

}  // namespace
}  // namespace cfgprof::test
