#include "kernels/frame.h"

#include "kernels/front_end.h"
#include "kernels/spectrum.h"

#include <numeric>

namespace gr::csrd::kernels {
namespace {

// The greatest sum of the powers of bursts that are on at once.
double peak_power(const std::vector<burst_report>& bursts) {
    std::vector<std::pair<double, double>> changes;
    for (const burst_report& burst : bursts) {
        changes.emplace_back(burst.start, burst.power_mw);
        changes.emplace_back(burst.stop, -burst.power_mw);
    }
    std::ranges::sort(changes);
    double now = 0, peak = 0;
    for (const auto& change : changes) peak = std::max(peak, now += change.second);
    return peak;
}

} // namespace

frame::frame(const scenario& scene, int receiver)
    : d_scene(scene), d_receiver(receiver),
      d_clock_ratio(1 + 1e-6 * scene.receivers.at(receiver).clock_offset_ppm) {
    if (const auto& noise = scene.receivers.at(receiver).front_end.thermal_noise)
        d_noise_mw = noise_power_mw(*noise);
}

void frame::open(const segment& tag, tape& samples) {
    if (tag.antenna == 0) {
        const burst_plan& planned = tag.planned();
        const link_plan& link = tag.emitter().links.at(d_receiver);
        const double hz = d_scene.sample_rate_hz * d_clock_ratio; // The true rate.
        const double step = tag.emitter().sample_rate_hz / hz;
        burst_report box;
        box.start = (planned.start_s + link.delay_s) * hz;
        box.stop = box.start + tag.span / step;
        const double first_hz = planned.offset_hz + link.offset_hz;
        const double carrier_hz = first_hz + link.drift_hz_s * (box.start + box.stop) / (2 * hz);
        const double sweep_hz = std::abs(link.drift_hz_s) * (box.stop - box.start) / hz;
        const double growth_hz = std::max(0.0, sweep_hz - (tag.upper_hz - tag.lower_hz)) / 2;
        box.carrier_hz = carrier_hz / d_clock_ratio;
        box.lower_hz = (carrier_hz + tag.lower_hz - growth_hz) / d_clock_ratio;
        box.upper_hz = (carrier_hz + tag.upper_hz + growth_hz) / d_clock_ratio;
        const double origin = tag.lead - box.start * step;
        const upconverter mixer(
            origin, step, carrier_hz / hz,
            oscillator(planned.phase_rad / (2 * pi), first_hz / hz, link.drift_hz_s / (hz * hz)));
        if (box.start < 0) { // A steady signal is labelled with what the frame holds of it.
            box.start = 0;
            box.stop = std::min<double>(box.stop, d_scene.sample_count);
            box.lower_hz = std::max(box.lower_hz, -d_scene.sample_rate_hz / 2);
            box.upper_hz = std::min(box.upper_hz, d_scene.sample_rate_hz / 2);
        }
        d_bursts.push_back({tag,
                            origin,
                            step,
                            mixer,
                            mixer.clock().reach(-mixer.margin()),
                            mixer.clock().reach(tag.length + mixer.margin()),
                            {},
                            box});
    }
    samples.pad(2 * d_bursts.back().mixer.margin());
    d_bursts.back().zeros.push_back(samples.end());
}

void frame::close(tape& samples) { samples.pad(2 * d_bursts.back().mixer.margin()); }

double frame::energy_between(const arrival& burst, planes x, double start, double stop) const {
    const auto index = [&](double n) {
        return std::clamp<int64_t>(std::ceil(burst.origin + n * burst.step), 0, burst.tag.length);
    };
    return energy(x + index(start), index(stop) - index(start)) / burst.step;
}

void frame::measure_power(tape& samples, arrival& burst, std::vector<recording_report>& reports) {
    std::vector<double> powers;
    for (const int64_t zero : burst.zeros)
        powers.push_back(energy_between(burst, samples.at(zero), burst.box.start, burst.box.stop) /
                         (burst.box.stop - burst.box.start));
    const double mean = std::reduce(powers.begin(), powers.end()) / powers.size();
    if (!(mean > 0 && std::isfinite(mean)))
        refuse("a burst arrived with a power of ", mean, " mW, so it cannot be labelled");
    const double noise_mw =
        d_noise_mw * (burst.box.upper_hz - burst.box.lower_hz) / d_scene.sample_rate_hz;
    double gain = 1;
    if (const auto wanted = burst.tag.emitter().links[d_receiver].snr_db) {
        gain = power_ratio(*wanted) * noise_mw / mean;
        burst.box.snr_gain_db = decibels(gain);
        burst.mixer.scale(std::sqrt(gain));
    }
    for (size_t antenna = 0; antenna < powers.size(); ++antenna) {
        burst_report& report = reports[antenna].bursts.emplace_back(burst.box);
        report.power_mw = gain * powers[antenna];
        if (noise_mw > 0)
            reports[0].peak_snr = std::max(reports[0].peak_snr, report.power_mw / noise_mw);
    }
}

void frame::measure_interference(tape& samples, size_t victim, size_t other,
                                 std::vector<recording_report>& reports) {
    const burst_report& box = d_bursts[victim].box;
    const arrival& burst = d_bursts[other];
    const double start = std::max(box.start, burst.box.start);
    const double stop = std::min(box.stop, burst.box.stop);
    const double hz = burst.step * d_scene.sample_rate_hz, carrier_hz = burst.box.carrier_hz;
    const band inside{(box.lower_hz - carrier_hz) / hz, (box.upper_hz - carrier_hz) / hz};
    if (inside.lower >= 0.5 || inside.upper <= -0.5) return;
    for (size_t antenna = 0; antenna < reports.size(); ++antenna) {
        const planes x = samples.at(burst.zeros[antenna]);
        const double share = share_in_band(x, burst.tag.length, burst.origin + start * burst.step,
                                           burst.origin + stop * burst.step, inside);
        burst_report& report = reports[antenna].bursts[victim];
        report.interference_mw += share * power_ratio(burst.box.snr_gain_db) *
                                  energy_between(burst, x, start, stop) / (box.stop - box.start);
        if (box.lower_hz < burst.box.upper_hz && burst.box.lower_hz < box.upper_hz)
            report.overlaps.push_back(other);
    }
}

std::vector<recording_report> frame::measure(tape& samples) {
    std::vector<recording_report> reports(d_scene.receivers[d_receiver].antennas);
    for (arrival& burst : d_bursts) measure_power(samples, burst, reports);
    for (size_t a = 0; a < d_bursts.size(); ++a)
        for (size_t b = 0; b < d_bursts.size(); ++b)
            if (a != b && d_bursts[a].box.start < d_bursts[b].box.stop &&
                d_bursts[b].box.start < d_bursts[a].box.stop)
                measure_interference(samples, a, b, reports);
    double peak_mw = 0;
    for (const recording_report& report : reports)
        peak_mw = std::max(peak_mw, peak_power(report.bursts));
    for (recording_report& report : reports) {
        report.noise_mw = d_noise_mw;
        report.peak_input_mw = peak_mw;
        report.peak_snr = reports[0].peak_snr;
    }
    return reports;
}

void frame::render(tape& samples, int antenna, int64_t first, int count, planes out) {
    out.clear(count);
    for (arrival& burst : d_bursts) {
        const int64_t from = std::max(first, floor_to_lanes(burst.begin));
        const int64_t to = std::min(first + count, ceil_to_lanes(burst.end));
        if (from < to)
            burst.mixer.add(samples, burst.zeros[antenna], from, to - from, out + (from - first));
    }
}

} // namespace gr::csrd::kernels
