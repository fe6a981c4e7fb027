#include "kernels/phase_noise.h"

#include "kernels/pulse.h"
#include "kernels/random.h"
#include "kernels/vector_ops.h"

namespace gr::csrd::kernels {
namespace {

constexpr int half_length = 16; // Of each level's filter.
constexpr int grid = 32;        // Steps from 0 to a level's Nyquist frequency.
constexpr int span = 8;         // Of the interpolator between levels.

double density(const std::vector<std::array<double, 2>>& mask, double offset_hz) {
    const auto above = std::find_if(mask.begin(), mask.end(),
                                    [=](const auto& point) { return point[0] > offset_hz; });
    if (above == mask.begin() || above == mask.end())
        return power_ratio(above == mask.begin() ? mask.front()[1] : mask.back()[1]);
    const auto &low = above[-1], &high = above[0];
    const double along = std::log(offset_hz / low[0]) / std::log(high[0] / low[0]);
    return power_ratio(low[1] + along * (high[1] - low[1]));
}

// The share of the power that a level, and those below it, carry at its own frequency f.
double crossover(double f) {
    const double x = std::clamp((f - 0.1) / 0.2, 0.0, 1.0);
    return 1 - x * x * x * (10 - 15 * x + 6 * x * x);
}

// Row n turns amplitudes on the grid into tap n from the middle.
const auto& synthesis() {
    static const auto matrix = [] {
        std::array<std::array<double, grid + 1>, half_length + 1> rows;
        for (int n = 0; n <= half_length; ++n)
            for (int k = 0; k <= grid; ++k)
                rows[n][k] = std::cos(pi * n * k / grid) / (k % grid ? grid : 2 * grid) *
                             kaiser(n / (half_length + 1.0), 2.5);
        return rows;
    }();
    return matrix;
}

} // namespace

phase_noise_source::phase_noise_source(const phase_noise_settings& s) {
    within("the number of mask points", s.mask.size(), 1, 1000);
    for (size_t i = 0; i < s.mask.size(); ++i) {
        rate("a mask offset", s.mask[i][0]);
        within("a mask level", s.mask[i][1], -300, 60);
        if (i > 0 && s.mask[i][0] <= s.mask[i - 1][0])
            refuse("mask offsets must ascend, but ", s.mask[i][0], " follows ", s.mask[i - 1][0]);
    }
    for (double hz = rate("sample_rate_hz", s.sample_rate_hz);; hz /= 4) {
        const bool top = d_levels.empty(), bottom = hz * 0.06 <= s.mask[0][0];
        double amplitudes[grid + 1];
        for (int k = 0; k <= grid; ++k) {
            const double f = 0.5 * k / grid;
            const double share = (top ? 1 : crossover(f)) - (bottom ? 0 : crossover(4 * f));
            amplitudes[k] = share > 0 ? std::sqrt(share * density(s.mask, f * hz) * hz) : 0;
        }
        std::vector<float> taps(2 * half_length + 1);
        for (int n = 0; n <= half_length; ++n) {
            double tap = 0;
            for (int k = 0; k <= grid; ++k) tap += synthesis()[n][k] * amplitudes[k];
            taps[half_length - n] = taps[half_length + n] = tap / (2 * pi);
        }
        d_levels.push_back({taps, stream_key(s.seed, phase_noise_role + d_levels.size()), {}});
        if (bottom) break;
    }
}

const float* phase_noise_source::phase(size_t depth, int64_t first, int count) {
    static const pulse interpolator =
        pulse::fit<6>(span, false, [](double t) { return sinc(t) * kaiser(2 * t / span, 6); });
    static const sample_clock quarter(0, 0.25);

    level& own = d_levels[depth];
    if (first >= own.first && first + count <= own.end) return &own.phase[first - own.first];
    // One complex draw gives two real values, so white noise comes in blocks of two planes. Making
    // more than is asked lets the slower levels serve several calls.
    constexpr int block = 8 * lanes;
    own.first = first & -block;
    own.end = (first + std::max(count, depth ? block : 0) + block - 1) & -block;
    const int total = own.end - own.first;
    const float* slower = nullptr;
    if (depth + 1 < d_levels.size())
        slower = phase(depth + 1, own.first / 4 - span, total / 4 + span) + span;

    d_white.assign(total + block + slack, 0);
    for (int n = 0; n < total + block; n += block)
        add_gaussian(own.key, (own.first + n) / 2, std::numbers::sqrt2,
                     {&d_white[n], &d_white[n + block / 2]}, block / 2);
    own.phase.resize(total + slack);
    convolve(own.taps, &d_white[block], total, own.phase.data());
    if (slower) {
        pieces run;
        interpolator.expand(slower, total / 4, run);
        run.evaluate(quarter, 0, total, d_white.data());
        for (int n = 0; n < total; ++n) own.phase[n] += d_white[n];
    }
    return &own.phase[first - own.first];
}

void phase_noise_source::apply(int64_t first, planes x, int count) {
    turn(phase(0, first, count), x, count);
}

} // namespace gr::csrd::kernels
