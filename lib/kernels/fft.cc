#include "kernels/fft.h"

#include <fftw3.h>
#include <gnuradio/fft/fft.h>

#include <map>
#include <mutex>

namespace gr::csrd::kernels {

fft& fft::of_size(int size) {
    constexpr int64_t most_points = 1 << 21;
    thread_local std::map<int, fft> cache;
    thread_local int64_t points = 0;
    if (!cache.contains(size) && (points += size) > most_points) {
        cache.clear();
        points = size;
    }
    return cache.try_emplace(size, size).first->second;
}

fft::fft(int size)
    : in(reinterpret_cast<sample*>(fftwf_alloc_complex(size))),
      out(reinterpret_cast<sample*>(fftwf_alloc_complex(size))) {
    std::lock_guard lock(gr::fft::planner::mutex());
    d_plan = fftwf_plan_dft_1d(size, reinterpret_cast<fftwf_complex*>(in),
                               reinterpret_cast<fftwf_complex*>(out), FFTW_FORWARD,
                               FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
}

fft::~fft() {
    std::lock_guard lock(gr::fft::planner::mutex());
    fftwf_destroy_plan(d_plan);
    fftwf_free(in);
    fftwf_free(out);
}

void fft::execute() { fftwf_execute(d_plan); }

} // namespace gr::csrd::kernels
