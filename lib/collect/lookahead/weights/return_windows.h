#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace cfgprof {

/// A system call instruction, by its offset in its file, which is the same in every process.
using SystemCallSite = std::uint32_t;

/// In nanoseconds.
struct WindowLimits {
  double shortest = 0;
  double longest = 0;
};

/// Estimates, for each system call of one program, its *window*: the time for which its return holds ticks back. Every
/// tick in the window lands on the next instruction, so one such tick stands for period / window returns.
///
/// A window is longer if the call slept, so each is found from a balance: a call returns as often as traces reach it.
class ReturnWindows {
 public:
  /// A trace reached `site`, whose call adds `io_calls` to the kernel's count.
  void add_sighting(SystemCallSite site, double io_calls);
  /// A tick fell as `site` returned. Its trace went on to `reached`, where it weighed `share_left` of its start.
  void add_return(SystemCallSite site, double period, std::optional<SystemCallSite> reached, double share_left);
  /// A trace that began at an ordinary tick reached `site`. `executions` is its weight before any slowdown.
  void add_arrival(SystemCallSite site, double executions);
  /// Scales all that was added so far, so that the estimates follow the program's changes.
  void fade(double factor);

  struct Balance {
    double io_calls = 0;  // that the kernel should have counted
    double excess = 0;    // the calls that ordinary traces claim, over the most that the returns allow
  };
  /// Improves the windows.
  Balance balance(double slowdown, double period, WindowLimits limits);
  /// In nanoseconds, as of the last `balance`; zero if that did not know the site.
  [[nodiscard]] double window_of(SystemCallSite site) const;
  /// Below 1 if the ordinary traces that reach a site claim more calls than its returns allow. The code before it is
  /// then slower than the rest of the program.
  [[nodiscard]] double arrival_factor_of(SystemCallSite site) const;

 private:
  struct Site {
    double time = 0;      // the periods of the ticks at its return
    double arrivals = 0;  // by ordinary traces
    /// For each site whose traces reached this one, their periods times the share of their weight that was left.
    std::map<SystemCallSite, double> inflow;
    double sightings = 0;
    double io_calls = 0;  // summed over the sightings, since one instruction can make different calls
    double window = 0;
    double arrival_factor = 1;
  };

  /// Null once there are too many.
  Site* find_or_add(SystemCallSite site);

  std::map<SystemCallSite, Site> sites_;
};

}  // namespace cfgprof
