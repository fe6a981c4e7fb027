// Measurements of where a burst's power lies in frequency. Frequencies are in cycles a sample.
#pragma once

#include "kernels/samples.h"

#include <span>

namespace gr::csrd::kernels {

struct band {
    double lower, upper;
};

/// The band that `burst_meter` describes, for a burst whose carrier is on for `span` samples from
/// `lead`.
band burst_band(std::span<const planes> antennas, int64_t length, double lead, double span,
                bool carrier_only);

/// The share of the power between samples `begin` and `end` that the resampler passes inside
/// `inside`, from a few evenly spread windows. `x` has `length` samples.
double share_in_band(planes x, int64_t length, int64_t begin, int64_t end, band inside);

} // namespace gr::csrd::kernels
