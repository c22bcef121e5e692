#include "collect/process/scope.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.h"

namespace cfgprof {
namespace {

// A process that starts threads without pause would keep us listing them for ever. By the last round, nearly all new
// threads come from threads that already have their event, and inherit it.
constexpr int kMaxListingRounds = 4;

}  // namespace

Result<Scope> Scope::of(const SystemFiles& system, const std::vector<pid_t>& pids,
                        const std::vector<std::string>& cgroups, MissingCgroup missing) {
  Scope scope(system);
  scope.whole_machine_ = pids.empty() && cgroups.empty();
  if (!cgroups.empty()) RETURN_IF_ERROR(scope.add_cgroups(cgroups, missing));
  if (scope.whole_machine_) return scope;
  scope.named_.insert(pids.begin(), pids.end());
  scope.followed_ = scope.named_;
  for (const pid_t pid : scope.named_) {
    for (const pid_t child : system.children_of(pid)) scope.earlier_children_.insert(child);
  }
  return scope;
}

Result<> Scope::add_cgroups(const std::vector<std::string>& names, MissingCgroup missing) {
  ASSIGN_OR_RETURN(const CgroupTree tree, CgroupTree::find(*system_));
  std::set<std::string> folders;  // sorted, so that one comes before those below it
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(std::string folder, tree.resolve(name, missing));
    whole_machine_ = whole_machine_ || tree.holds_everything(folder);
    folders.insert(std::move(folder));
  }
  for (const std::string& folder : folders) {
    if (std::ranges::any_of(cgroups_, [&](const Cgroup& above) { return is_within(folder, above.folder); })) continue;
    Result<> opened = cgroups_.emplace_back(Cgroup{folder}).open();
    if (opened) continue;
    if (opened.error().system_code != ENOENT) return opened;
    log_warning("the cgroup {} is missing; it is sampled once it is there", folder);
  }
  return {};
}

Result<> Scope::Cgroup::open() {
  ASSIGN_OR_RETURN(FileDescriptor opened, open_file(folder, O_RDONLY | O_DIRECTORY));
  handle = std::make_shared<FileDescriptor>(std::move(opened));
  return {};
}

bool Scope::Cgroup::is_current() const {
  struct stat held{};
  struct stat named{};
  return handle && ::fstat(handle->get(), &held) == 0 && ::stat(folder.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

CpuTimes Scope::times_of_cgroups() const {
  if (whole_machine_) return system_->machine_times();
  CpuTimes times;
  for (const Cgroup& cgroup : cgroups_) times += cgroup_times(cgroup.folder);
  return times;
}

bool Scope::has_escaped_process() const {
  if (temporary_cgroups_.empty()) return false;
  const Result<CgroupTree> tree = CgroupTree::find(*system_);
  return tree && std::ranges::any_of(followed_, [&](pid_t pid) {
           const std::string home = tree->folder_of(*system_, pid);
           const auto holds = [&](const Cgroup& cgroup) { return is_within(home, cgroup.folder); };
           return !home.empty() && std::ranges::none_of(cgroups_, holds);
         });
}

bool Scope::is_outdated() const {
  return has_escaped_process() || std::ranges::any_of(cgroups_, [](const Cgroup& cgroup) {
           return !cgroup.is_current() && ::access(cgroup.folder.c_str(), R_OK) == 0;
         });
}

void Scope::renew() {
  if (has_escaped_process()) {
    had_escaped_process_ = true;
    cgroups_.clear();
    temporary_cgroups_.clear();
  }
  for (Cgroup& cgroup : cgroups_) std::ignore = cgroup.open();  // one that is missing is awaited
}

Result<> Scope::for_each_target(const std::function<Result<>(EventTarget)>& attach) const {
  if (whole_machine_) return attach({EventTarget::Kind::Machine});
  for (const Cgroup& cgroup : cgroups_) {
    if (!cgroup.is_current()) continue;
    Result<> attached = attach({EventTarget::Kind::Cgroup, cgroup.handle->get()});
    if (!attached && cgroup.is_current()) return attached;
  }

  if (!samples_by_thread()) return {};
  return for_each_process([&](pid_t pid) { return attach_threads(pid, attach); });
}

Result<> Scope::move_into_cgroups(const std::function<Result<>(EventTarget)>& accepts) {
  // Moving them back would undo what their own supervisor did.
  if (had_escaped_process_)
    return fail("some of the processes get cgroups of their own. To sample those, use --cgroup");
  ASSIGN_OR_RETURN(const CgroupTree tree, CgroupTree::find(*system_));
  std::map<std::string, std::shared_ptr<const TransientCgroup>> made;
  std::vector<Cgroup> opened;
  RETURN_IF_ERROR(for_each_process([&](pid_t pid) -> Result<> {
    TransientCgroup::remove_if_abandoned(*system_, tree.folder_of(*system_, pid));
    const std::string home = tree.folder_of(*system_, pid);
    if (home.empty() && system_->exists(pid)) return fail("the cgroup of process {} is out of reach", pid);
    const bool already_inside = std::ranges::count(opened, home, &Cgroup::folder) != 0;
    if (home.empty() || already_inside) return {};
    if (!made.contains(home)) {
      if (const Result<> harmless = check_can_nest_in(home); !harmless) {
        return fail("{}. To sample all that runs in it, use --cgroup", harmless.error().message);
      }
      ASSIGN_OR_RETURN(TransientCgroup fresh, TransientCgroup::create(*system_, home));
      RETURN_IF_ERROR(opened.emplace_back(Cgroup{fresh.folder()}).open());
      RETURN_IF_ERROR(accepts({EventTarget::Kind::Cgroup, opened.back().handle->get()}));
      made[home] = std::make_shared<TransientCgroup>(std::move(fresh));
    }
    if (Result<> moved = made[home]->admit(pid); !moved && moved.error().system_code != ESRCH) return moved;
    return {};
  }));
  temporary_cgroups_ = std::move(made);
  cgroups_ = std::move(opened);
  return {};
}

Result<> Scope::for_each_process(const std::function<Result<>(pid_t)>& visit) const {
  std::set<pid_t> seen = followed_;
  std::vector<pid_t> pending(followed_.begin(), followed_.end());
  while (!pending.empty()) {
    const pid_t pid = pending.back();
    pending.pop_back();
    RETURN_IF_ERROR(visit(pid));
    // Listed after the visit, since a child born from then on inherits its parent's events and cgroup.
    for (const pid_t child : system_->children_of(pid)) {
      if (!earlier_children_.contains(child) && seen.insert(child).second) pending.push_back(child);
    }
  }
  return {};
}

Result<> Scope::attach_threads(pid_t pid, const std::function<Result<>(EventTarget)>& attach) const {
  std::set<pid_t> done;
  for (int round = 0; round < kMaxListingRounds; ++round) {
    const std::size_t before = done.size();
    std::vector<pid_t> threads = system_->threads_of(pid);
    // /proc may hide another user's process. Trying it anyway gets the kernel's reason.
    if (threads.empty()) threads.push_back(pid);
    for (const pid_t tid : threads) {
      if (!done.insert(tid).second) continue;
      if (Result<> attached = attach({EventTarget::Kind::Thread, tid}); !attached) {
        const int code = attached.error().system_code;
        if (code != ESRCH && (code != EACCES || named_.contains(pid))) return attached;
      }
    }
    if (done.size() == before) break;
  }
  return {};
}

std::vector<pid_t> Scope::members() const {
  std::vector<pid_t> members(followed_.begin(), followed_.end());
  if (whole_machine_) return members;
  for (const Cgroup& cgroup : cgroups_) {
    for (const pid_t pid : cgroup_members(cgroup.folder)) members.push_back(pid);
  }
  return members;
}

}  // namespace cfgprof
