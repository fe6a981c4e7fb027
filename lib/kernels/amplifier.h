#pragma once

#include "kernels/samples.h"

#include <gnuradio/csrd/impairments.h>

#include <functional>

namespace gr::csrd::kernels {

/// A memoryless amplifier's complex gain against input amplitude.
class amplifier_curve {
public:
    explicit amplifier_curve(const amplifier_settings& settings);

    /// A Gaussian input's distortion, relative to the wanted output.
    double distortion(double backoff_db) const;

    /// The least back-off from `backoff_db` up at which that is at most `allowed`.
    double backoff_for(double allowed, double backoff_db) const;

    std::function<std::complex<double>(double)> gain;
    double small_signal_gain; ///< At its peak.
    double knee;              ///< The amplitude at which the curve may have a corner.
    double compression;       ///< The amplitude at which the gain is 1 dB down.
};

/// The curve as one polynomial for each octave of amplitude, which is several times faster than
/// the formulas and keeps its relative accuracy at any back-off.
struct amplifier_table {
    static constexpr int octaves = 16, octaves_above_knee = 4, terms = 5;

    /// With `backoff_db`, an input of `reference_power` lies that far below compression.
    amplifier_table(const amplifier_curve& curve, std::optional<double> backoff_db,
                    double reference_power);

    void apply(planes x, int count) const;

    alignas(64) float re[terms][octaves], im[terms][octaves];
    float input_scale; // Maps amplitude so that octave k starts at 2^k.
};

} // namespace gr::csrd::kernels
