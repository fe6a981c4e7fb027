#pragma once

#include "kernels/resampler.h"

#include <gnuradio/csrd/scene.h>

namespace gr::csrd::kernels {

/// What one receiver hears of a scenario. Bursts stay at their own rates, on a tape that the
/// receivers share, until a tile of the frame is asked for.
class frame {
public:
    frame(const scenario& scene, int receiver);

    /// These two go before and after one antenna's share of a burst is appended to the tape.
    void open(const segment& tag, tape& samples);
    void close(tape& samples);

    /// One report an antenna. Call it once, after all bursts and before `render`.
    std::vector<recording_report> measure(tape& samples);

    void render(tape& samples, int antenna, int64_t first, int count, planes out);

private:
    struct arrival {
        segment tag;
        double origin, step; // Frame sample n is the burst's sample origin + n * step.
        upconverter mixer;
        int64_t begin, end;         // The frame samples that it touches.
        std::vector<int64_t> zeros; // Where each antenna's samples start on the tape.
        burst_report box;
    };

    double energy_between(const arrival& burst, planes x, double start, double stop) const;
    void measure_power(tape& samples, arrival& burst, std::vector<recording_report>& reports);
    void measure_interference(tape& samples, size_t victim, size_t other,
                              std::vector<recording_report>& reports);

    const scenario& d_scene;
    int d_receiver;
    double d_clock_ratio, d_noise_mw = 0;
    std::vector<arrival> d_bursts;
};

} // namespace gr::csrd::kernels
