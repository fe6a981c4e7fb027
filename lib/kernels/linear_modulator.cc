#include "kernels/modulator.h"
#include "kernels/ostbc.h"
#include "kernels/pulse.h"
#include "kernels/vector_ops.h"

namespace gr::csrd::kernels {
namespace {

pulse root_raised_cosine(double rolloff, int span) {
    // As three sinc terms the pulse has no removable singularity to treat apart.
    pulse shape = pulse::fit<8>(span, false, [=](double t) {
        return (1 - rolloff) * sinc((1 - rolloff) * t) +
               rolloff * (sinc(rolloff * t + 0.25) * std::cos(pi * (t + 0.25)) +
                          sinc(rolloff * t - 0.25) * std::cos(pi * (t - 0.25)));
    });
    shape.normalise(1);
    return shape;
}

class linear final : public modulator {
public:
    explicit linear(const linear_modulator_settings& s)
        : d_bits("the number of points", s.points.size()),
          d_points(unit_power(s.points, s.phase_rad)), d_code(s.antennas, s.ostbc_rate),
          d_chips(s.spreading.empty() ? std::vector{1.0f} : s.spreading),
          d_pulse(root_raised_cosine(within("rolloff", s.rolloff, 0, 1),
                                     within("span", s.span, 2, 128))),
          d_samples_per_symbol(within("samples_per_symbol", s.samples_per_symbol, 1, 1e6)),
          d_lag(s.offset ? 0.5 : 0), d_in_phase(0, 1 / d_samples_per_symbol),
          d_quadrature(-d_lag, 1 / d_samples_per_symbol), d_tapes(s.antennas) {
        for (const float chip : d_chips)
            if (std::abs(chip) != 1)
                refuse("spreading holds ", chip, ", but chips must be 1 or -1");
        if (s.differential) {
            for (const sample& point : s.points)
                d_steps.push_back(std::polar(1.0, std::arg(std::complex<double>(point))));
            d_last = std::polar(1.0, s.phase_rad);
        }
        // With a Q lag, turning the symbols would mix the two rails, so the samples turn instead.
        if (s.offset) {
            d_points = unit_power(s.points, 0);
            d_last = 1;
            d_turn = std::polar(1.0, s.phase_rad);
        }
        for (tape& symbols : d_tapes) symbols.reset(s.span + lanes);
    }

    void feed(const uint8_t* bytes, int64_t bits) override {
        d_bits.feed(bytes, bits, [this](unsigned value) { take(value); });
    }

    extent finish() override {
        d_bits.finish([this](unsigned value) { take(value); });
        while (d_held > 0) take(0);
        const double symbols = d_tapes[0].end() + d_lag;
        for (tape& each : d_tapes) each.pad(d_pulse.span + 1);
        const double samples = (symbols + d_pulse.span - 1) * d_samples_per_symbol;
        return {static_cast<int64_t>(std::ceil(samples)),
                (d_pulse.span - 1) / 2.0 * d_samples_per_symbol, symbols * d_samples_per_symbol};
    }

    int64_t available() const override { return d_in_phase.reach(d_tapes[0].end()); }

    void render(int antenna, int64_t first, int count, planes out) override {
        shape(antenna, &planes::re, d_in_phase, first, count, out);
        shape(antenna, &planes::im, d_quadrature, first, count, out);
        if (d_turn != 1.0f)
            transform({d_turn.real(), -d_turn.imag(), d_turn.imag(), d_turn.real()}, out, count);
    }

    void forget(int64_t first) override {
        d_tapes[0].keep_from(d_quadrature.interval(floor_to_lanes(first)) - d_pulse.span);
    }

    double samples_per_bit() const override {
        return d_samples_per_symbol * d_chips.size() / d_bits.width();
    }

    int antennas() const override { return d_code.antennas; }

private:
    void take(unsigned value) {
        d_block[d_held++] = d_steps.empty() ? d_points[value] : sample(d_last *= d_steps[value]);
        if (d_held < d_code.symbols) return;
        d_held = 0;
        for (int antenna = 0; antenna < d_code.antennas; ++antenna)
            for (int slot = 0; slot < d_code.slots; ++slot)
                for (const float chip : d_chips)
                    d_tapes[antenna].push(d_code.encode(d_block, slot, antenna) * chip);
    }

    void shape(int antenna, float* planes::* rail, const sample_clock& clock, int64_t first,
               int count, planes out) {
        pieces run;
        in_runs(clock, first, count, [&](int64_t from, int outputs, int64_t symbol, int symbols) {
            d_pulse.expand(d_tapes[antenna].at(symbol).*rail, symbols, run);
            run.evaluate(clock, from, outputs, out.*rail + (from - first));
        });
    }

    bit_reader d_bits;
    std::vector<sample> d_points;
    std::vector<std::complex<double>> d_steps;
    std::complex<double> d_last;
    sample d_turn = 1;
    space_time_code d_code;
    sample d_block[4];
    int d_held = 0;
    std::vector<float> d_chips;
    pulse d_pulse;
    double d_samples_per_symbol, d_lag;
    sample_clock d_in_phase, d_quadrature;
    std::vector<tape> d_tapes;
};

} // namespace

std::unique_ptr<modulator> make_modulator(const linear_modulator_settings& settings) {
    return std::make_unique<linear>(settings);
}

} // namespace gr::csrd::kernels
