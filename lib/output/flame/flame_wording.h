#pragma once

#include <string>
#include <vector>

#include "model/profile/stacks/flame_graph.h"

namespace cfgprof {

// What all views of a flame graph say. Every string is printable. A figure from N samples is off by about 1 part in
// the root of N, so it ends at the digit that this affects; from under 30 it is marked with `~`. No samples mean that
// the time was counted, and is exact. lib/web/flame/page/figures.js has the same rules.

/// As "12.3%", "12%" or "~30%".
std::string sampled_share_text(double share, double samples);
/// As "1.23 s", "~30 ms", or "4.5M" for events.
std::string sampled_amount_text(double amount, double samples, const Measure& measure);

/// The share of everything that `amount` is, which is the frame's total or a part of it.
std::string frame_share_text(const FlameGraph& flame, const FlameFrame& frame, double amount);

/// Of a frame in a diff.
struct ChangeTexts {
  std::string before;
  std::string after;
  std::string net;  // as "+40%", "new" or "gone"; empty within noise
};
ChangeTexts change_texts(const FlameGraph& flame, const FlameFrame& frame);

/// From -4 (costs much less) to 4 (much more), and 0 within noise.
int change_step(const TimeChange& change);

std::string flame_title(const FlameGraph& flame);
/// Sentences without their full stops.
std::vector<std::string> flame_summary(const FlameGraph& flame);

}  // namespace cfgprof
