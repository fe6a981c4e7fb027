#include "kernels/rx_products.h"

#include "kernels/front_end.h"
#include "kernels/numeric.h"

namespace gr::csrd::kernels {
namespace {

double shared(double from, double to, double other_from, double other_to) {
    return std::max(0.0, std::min(to, other_to) - std::max(from, other_from));
}

} // namespace

void note_rx_products(const rx_front_end_settings& s, double hz, recording_report& report) {
    const double image = s.iq_imbalance ? image_ratio(*s.iq_imbalance) : 0;
    const double input_mw = report.peak_input_mw + report.noise_mw;
    const double step = s.adc ? std::ldexp(2, -s.adc->bits) : 0;
    const double quantisation_mw = step * step / 6 * report.full_scale_mw;
    for (burst_report& burst : report.bursts) {
        const double width = burst.upper_hz - burst.lower_hz;
        const auto holds = [&](double at) { return burst.lower_hz <= at && at <= burst.upper_hz; };
        double total = quantisation_mw * width / hz;
        if (s.dc_offset && holds(0)) total += input_mw * power_ratio(s.dc_offset->level_db);
        if (s.spurs)
            for (const auto& [offset_hz, level_db] : s.spurs->tones)
                total += holds(offset_hz) * report.noise_mw * power_ratio(level_db);
        for (const burst_report& other : report.bursts) {
            const double meanwhile_mw = other.power_mw *
                                        shared(burst.start, burst.stop, other.start, other.stop) /
                                        (burst.stop - burst.start);
            if (&other == &burst || meanwhile_mw == 0) continue;
            const double other_width = other.upper_hz - other.lower_hz;
            const double mirrored =
                shared(burst.lower_hz, burst.upper_hz, -other.upper_hz, -other.lower_hz);
            // Third-order products are taken as even over three times their cause's band.
            const double regrown =
                shared(burst.lower_hz, burst.upper_hz, other.lower_hz - other_width,
                       other.upper_hz + other_width) /
                3;
            total +=
                meanwhile_mw * (image * mirrored + report.lna_distortion * regrown) / other_width;
        }
        burst.receiver_mw = total;
        if (image > 0) burst.mirror_db = decibels(image);
    }
}

} // namespace gr::csrd::kernels
