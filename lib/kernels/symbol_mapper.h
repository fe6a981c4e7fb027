#pragma once

#include "kernels/modulator.h"
#include "kernels/ostbc.h"

namespace gr::csrd::kernels {

/// Turns bits into what each antenna sends in each time slot, at a total mean power of 1.
class symbol_mapper {
public:
    symbol_mapper(const std::vector<sample>& points, double phase_rad, bool differential,
                  int antennas, double ostbc_rate)
        : code(antennas, ostbc_rate), d_bits("the number of points", points.size()) {
        double power = 0;
        for (const sample& point : points) power += std::norm(point);
        within("the points' mean power", power /= points.size(), 1e-30, 1e30);
        const sample scale(
            std::polar(1 / std::sqrt(power), within("phase_rad", phase_rad, -1e6, 1e6)));
        for (const sample& point : points) {
            d_points.push_back(point * scale);
            if (differential)
                d_steps.push_back(std::polar(1.0, std::arg(std::complex<double>(point))));
        }
    }

    /// Calls `send(values)` for each slot, with one value an antenna.
    template <class Send>
    void feed(const uint8_t* bytes, int64_t bits, Send&& send) {
        d_bits.feed(bytes, bits, [&](unsigned value) { take(value, send); });
    }

    /// Completes the last symbol and code block with zero bits.
    template <class Send>
    void finish(Send&& send) {
        d_bits.finish([&](unsigned value) { take(value, send); });
        while (d_held > 0) take(0, send);
    }

    double slots_per_bit() const { return 1.0 * code.slots / (code.symbols * d_bits.width()); }

    const space_time_code code;

private:
    template <class Send>
    void take(unsigned value, Send& send) {
        d_block[d_held++] = d_steps.empty() ? d_points[value] : sample(d_last *= d_steps[value]);
        if (d_held < code.symbols) return;
        d_held = 0;
        for (int slot = 0; slot < code.slots; ++slot) {
            sample values[4];
            for (int antenna = 0; antenna < code.antennas; ++antenna)
                values[antenna] = code.encode(d_block, slot, antenna);
            send(values);
        }
    }

    bit_reader d_bits;
    std::vector<sample> d_points;
    std::vector<std::complex<double>> d_steps;
    std::complex<double> d_last = 1;
    sample d_block[4];
    int d_held = 0;
};

} // namespace gr::csrd::kernels
