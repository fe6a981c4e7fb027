// Farrow's structure: a continuous pulse held as one polynomial for each input interval. Filtering
// at the input rate gives the output's own polynomials, which can then be read at any instant. It
// shapes symbols, builds CPM phase and resamples, all at any ratio of rates.
#pragma once

#include "kernels/numeric.h"
#include "kernels/samples.h"

namespace gr::csrd::kernels {

/// Says where each output sample lies on the input's time axis.
class sample_clock {
public:
    /// Output n lies at input time `origin + n * step`. A pulse may jump between intervals, so a
    /// slight delay keeps rounding from choosing the side for a sample that falls on the boundary.
    sample_clock(double origin, double step)
        : d_origin(static_cast<__int128>((origin + 0x1p-20) * 0x1p64)),
          d_step(static_cast<__int128>(step * 0x1p64)) {}

    /// In units of 2^-64, so that an endless stream never drifts.
    __int128 time(int64_t n) const { return d_origin + n * d_step; }
    __int128 step() const { return d_step; }
    int64_t interval(int64_t n) const { return time(n) >> 64; }

    /// The first output that lies at or after input `index`.
    int64_t reach(int64_t index) const {
        const __int128 distance = index * (__int128{1} << 64) - d_origin;
        return distance > 0 ? (distance + d_step - 1) / d_step : distance / d_step;
    }

private:
    __int128 d_origin, d_step;
};

/// One plane's polynomials over a run of input intervals, in a variable from -1 to 1.
struct alignas(64) pieces {
    static constexpr int capacity = 512, most_terms = 8;
    float term[most_terms][capacity + 5 * slack]; // The last vector may look 16 x 16 inputs ahead.
    int terms;

    void add_constants(const float* constants, int count) {
        for (int k = 0; k < count; ++k) term[0][k] += constants[k];
    }

    /// Reads `count` outputs from `first`, whose interval is the run's first.
    void evaluate(const sample_clock& clock, int64_t first, int count, float* out) const;
};

/// Cuts outputs into runs that fit `pieces`: `visit(first, count, first interval, intervals)`.
template <class Visit>
void in_runs(const sample_clock& clock, int64_t first, int count, Visit&& visit) {
    const __int128 fitting = (__int128{pieces::capacity - 2} << 64) / clock.step();
    const int most = floor_to_lanes(std::min<__int128>(fitting, 1 << 30));
    for (const int64_t end = first + count; first < end; first += most) {
        const int run = std::min<int64_t>(most, end - first);
        const int64_t interval = clock.interval(first);
        visit(first, run, interval, int(clock.interval(first + run - 1) - interval + 1));
    }
}

/// y(t) = sum of x[k] shape(t - k - span/2), for a shape that is even or odd.
class pulse {
public:
    template <int Terms, class Shape>
    static pulse fit(int span, bool odd, Shape&& shape) {
        static_assert(Terms == 2 || Terms == 6 || Terms == 8);
        pulse result{span, Terms, odd, {}};
        for (int k = 0; 2 * k < span; ++k) {
            const double centre = k + 0.5 - span / 2.0;
            const double share = centre == 0 ? 0.5 : 1; // The middle piece is its own mirror.
            for (double c : fit_polynomial<Terms>([&](double x) { return shape(centre + x / 2); }))
                result.half.push_back(share * c);
        }
        return result;
    }

    /// Scales an even pulse of even or odd span to the given energy.
    void normalise(double energy);

    /// The polynomials of `count` intervals from in[0]. Reads back to in[1 - span].
    void expand(const float* in, int count, pieces& out) const;

    int span, terms;
    bool odd;
    std::vector<float> half; // The first half's coefficients; the second mirrors it.
};

} // namespace gr::csrd::kernels
