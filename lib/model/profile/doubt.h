#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "model/profile/count.h"
#include "model/profile/probability.h"

namespace cfgprof {

// Words a number so that it claims no more than its interval allows. Findings and every view use these rules. The web
// pages add up counts as the reader folds a graph, so lib/web/shared/doubt.js has them too.

/// Whether the interval lies within a factor of two of the value, so that the value can be shown alone.
bool is_well_known(double value, double low, double high);
bool is_well_known(const Count& count);

/// As "1.23M" if the count is well known, else as "120k–560k", "≤400k" or "≥1".
std::string count_text(const Count& count);

/// For tooltips: as "1,234,567" if the count is well known, else both ends of its interval.
std::string count_in_full(const Count& count);

/// A loop's iterations for each entry, as "7.5" or "120". A lower bound is rounded down to two digits.
std::string trips_text(double trips, bool is_lower_bound);

/// As "12.3%" if the interval is narrow or absent, else as "~12%". Next to 0 or 1 it is a bound, such as ">93%".
std::string probability_text(double probability, const std::optional<Interval>& interval);

/// An interval's ends in percent, rounded outwards: "70.0" and "79.5", or "55" and "100" if it is wide.
std::pair<std::string, std::string> percent_ends(Interval interval);

/// Wilson's 90% interval of a share that was found in this many independent sightings.
Interval interval_of_share(double share, double sightings);

/// A part of some samples, as "12.3%". A part of only a few is worded as a doubtful probability.
std::string sample_share_text(std::uint64_t part, std::uint64_t all);

}  // namespace cfgprof
