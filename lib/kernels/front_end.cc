#include "kernels/front_end.h"

#include "kernels/amplifier.h"
#include "kernels/numeric.h"
#include "kernels/phase_noise.h"
#include "kernels/random.h"
#include "kernels/vector_ops.h"

namespace gr::csrd::kernels {
namespace {

auto affine_stage(const affine_map& map) {
    return [=](const place&, planes x, int count) { transform(map, x, count); };
}

} // namespace

double noise_power_mw(const thermal_noise_settings& s) {
    if (s.power_dbm) return power_ratio(within("power_dbm", *s.power_dbm, -300, 100));
    constexpr double boltzmann_mw = 1.380649e-20, reference_kelvin = 290;
    return boltzmann_mw * reference_kelvin * rate("sample_rate_hz", s.sample_rate_hz) *
           power_ratio(within("noise_figure_db", s.noise_figure_db, 0, 200));
}

void chain::add(const iq_imbalance_settings& s) {
    const double g = amplitude_ratio(within("amplitude_db", s.amplitude_db, -20, 20) / 2);
    const double half = radians(within("phase_deg", s.phase_deg, -45, 45)) / 2;
    const double scale = std::sqrt(2 / (g * g + 1 / (g * g)));
    const sample i(std::polar(scale * g, -half)), q(std::polar(scale / g, pi / 2 + half));
    d_stages.push_back(affine_stage({i.real(), q.real(), i.imag(), q.imag()}));
}

void chain::add(const dc_offset_settings& s) {
    const double power = d_reference_power * power_ratio(within("level_db", s.level_db, -300, 40));
    const sample dc(
        std::polar(std::sqrt(power), radians(within("phase_deg", s.phase_deg, -1e6, 1e6))));
    d_stages.push_back(affine_stage({.i0 = dc.real(), .q0 = dc.imag()}));
}

void chain::add(const phase_noise_settings& s) {
    d_stages.push_back([source = phase_noise_source(s)](const place& at, planes x, int n) mutable {
        source.apply(at.epoch + at.first, x, n);
    });
}

void chain::add(const amplifier_settings& s) {
    const amplifier_table table(amplifier_curve(s), s.backoff_db, d_reference_power);
    d_stages.push_back([=](const place&, planes x, int count) { table.apply(x, count); });
}

void chain::add(const thermal_noise_settings& s) {
    const float rms = std::sqrt(noise_power_mw(s));
    d_stages.push_back([rms, seed = s.seed](const place& at, planes x, int count) {
        const uint64_t key =
            stream_key(stream_key(seed, thermal_noise_role + at.antenna), at.epoch);
        add_gaussian(key, at.first, rms, x, count);
    });
}

void chain::add(const tx_front_end_settings& s) {
    add(s.iq_imbalance);
    add(s.dc_offset);
    add(s.phase_noise);
    add(s.amplifier);
}

void chain::add(const rx_front_end_settings& s, recording_report* report) {
    const double signal_mw =
        report ? report->peak_input_mw
               : power_ratio(within("input_power_dbm", s.input_power_dbm, -300, 100));
    const double input_mw = signal_mw + (s.thermal_noise ? noise_power_mw(*s.thermal_noise) : 0);
    d_reference_power = input_mw > 0 ? input_mw : 1;
    const double full_scale_mw =
        d_reference_power * power_ratio(within("headroom_db", s.headroom_db, -20, 100));

    std::optional<amplifier_settings> lna = s.amplifier;
    if (report && lna && lna->backoff_db) {
        // Products spread wider than their cause, so this keeps their density under the noise's.
        if (!s.allow_intermodulation && report->peak_snr > 0)
            lna->backoff_db =
                amplifier_curve(*lna).backoff_for(1 / report->peak_snr, *lna->backoff_db);
        report->lna_backoff_db = lna->backoff_db;
    }
    if (report) report->full_scale_mw = full_scale_mw;

    add(s.thermal_noise);
    add(lna);
    add(s.iq_imbalance);
    add(s.dc_offset);
    const float gain = 1 / std::sqrt(full_scale_mw);
    d_stages.push_back(affine_stage({.ii = gain, .qq = gain}));
}

} // namespace gr::csrd::kernels
