#include "collect/lookahead/kernel_features.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/file.h"
#include "collect/lookahead/kernel_safety.h"

namespace cfgprof {
namespace {

constexpr const char* kKernelTypes = "/sys/kernel/btf/vmlinux";
constexpr std::string_view kUpgrade = "Upgrade to Linux 5.15, RHEL 9.1, or later";

class KernelTypes {
 public:
  explicit KernelTypes(const btf& types) : types_(&types) {}

  [[nodiscard]] bool has_helper(const std::string& name) const {
    const btf_type* helpers = find("bpf_func_id", BTF_KIND_ENUM);
    return helpers != nullptr &&
           std::ranges::any_of(std::span(btf_enum(helpers), btf_vlen(helpers)),
                               [&](const auto& helper) { return name_at(helper.name_off) == "BPF_FUNC_" + name; });
  }
  /// It also looks inside members that have no name.
  [[nodiscard]] bool has_field(const char* structure, std::string_view name) const {
    for (std::vector waiting{find(structure, BTF_KIND_STRUCT)}; !waiting.empty();) {
      const btf_type* type = waiting.back();
      waiting.pop_back();
      if (type == nullptr || !btf_is_composite(type)) continue;
      for (const btf_member& member : std::span(btf_members(type), btf_vlen(type))) {
        if (name_at(member.name_off) == name) return true;
        if (member.name_off == 0) waiting.push_back(btf__type_by_id(types_, member.type));
      }
    }
    return false;
  }
  [[nodiscard]] bool has_variable(const char* name) const { return find(name, BTF_KIND_VAR) != nullptr; }

 private:
  [[nodiscard]] const btf_type* find(const char* name, std::uint32_t kind) const {
    const int id = btf__find_by_name_kind(types_, name, kind);
    return id > 0 ? btf__type_by_id(types_, id) : nullptr;
  }
  [[nodiscard]] std::string_view name_at(std::uint32_t offset) const { return btf__name_by_offset(types_, offset); }

  const btf* types_;
};

Result<HelperSet> probe_running_kernel() {
  libbpf_set_print(nullptr);
  const std::unique_ptr<btf, decltype(&btf__free)> types(btf__parse_raw(kKernelTypes), btf__free);
  if (!types) {
    return fail("{} is missing or unreadable. Use a kernel built with CONFIG_DEBUG_INFO_BTF, and mount /sys",
                kKernelTypes);
  }
  ASSIGN_OR_RETURN(const HelperSet helpers, choose_helpers(*types));
  RETURN_IF_ERROR(check_kernel_is_safe(KernelBuild::running()));
  if (read_file("/sys/kernel/security/lockdown").value_or("").find("[confidentiality]") != std::string::npos) {
    return fail("the kernel's lockdown keeps a BPF program from telling device memory apart. Use lockdown=integrity");
  }
  return helpers;
}

}  // namespace

Result<HelperSet> choose_helpers(const btf& kernel) {
  const KernelTypes types(kernel);
  if (!types.has_field("bpf_ctx_convert", "BPF_PROG_TYPE_PERF_EVENT_prog")) {
    return fail("this kernel cannot run a BPF program at a tick. Use one built with CONFIG_BPF_EVENTS");
  }
  const bool is_current = types.has_helper("loop") && types.has_helper("find_vma");
  if (!is_current && !types.has_helper("for_each_map_elem")) {
    return fail("this kernel's BPF has no helper for long loops (bpf_loop or bpf_for_each_map_elem). {}", kUpgrade);
  }
  for (const char* helper : {"ringbuf_output", "get_current_task_btf", "task_storage_get", "task_pt_regs"}) {
    if (!types.has_helper(helper)) return fail("this kernel's BPF lacks the helper bpf_{}. {}", helper, kUpgrade);
  }
  if (!is_current && !types.has_variable("up_read_work")) {
    return fail(
        "this kernel's BPF can neither lock a process's mappings (bpf_find_vma) nor see that they are locked "
        "(up_read_work). Upgrade to Linux 6.1.36 or later");
  }
  if (!types.has_field("mm_struct", "mm_mt") && !types.has_field("mm_struct", "mm_rb")) {
    return fail("this kernel keeps a process's mappings in a way that this version does not know. Upgrade cfgprof");
  }
  return is_current ? HelperSet::Current : HelperSet::Older;
}

Result<HelperSet> choose_helpers_for_running_kernel() {
  static const Result<HelperSet> kVerdict = probe_running_kernel();
  return kVerdict;
}

}  // namespace cfgprof
