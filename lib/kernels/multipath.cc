#include "kernels/multipath.h"

#include "kernels/numeric.h"
#include "kernels/vector_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/multipath.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::csrd::kernels::HWY_NAMESPACE {

// `centre` is the time of the first block's middle.
void AddRays(std::span<const channel_model::ray> rays, double centre, int block,
             multipath::cubics& gains) {
    for (int lane = 0; lane < lanes; lane += width) {
        VC sums[4];
        for (int m = 0; m < 4; ++m) sums[m] = load(planes{gains.re[m], gains.im[m]} + lane);
        for (const channel_model::ray& ray : rays) {
            const double turns = ray.phase + ray.frequency * centre;
            const float step = ray.frequency * block;
            const float start = turns - static_cast<int64_t>(turns);
            const VC e = phasor(MulAdd(Iota(df, lane), all(step), all(start)));
            // exp(j a x) on [-1, 1]: its series, with the next two powers folded in as Chebyshev's.
            const float a = static_cast<float>(pi) * step, a2 = a * a, a4 = a2 * a2;
            const VF w0 = all(ray.amplitude * (1 - a4 * (1.0f / 192)));
            const VF w1 = all(ray.amplitude * a * (1 - a4 * (1.0f / 384)));
            const VF w2 = all(ray.amplitude * (a4 * (1.0f / 24) - a2 * 0.5f));
            const VF w3 = all(ray.amplitude * a * (a4 * (1.0f / 96) - a2 * (1.0f / 6)));
            sums[0] = {MulAdd(w0, e.re, sums[0].re), MulAdd(w0, e.im, sums[0].im)};
            sums[1] = {NegMulAdd(w1, e.im, sums[1].re), MulAdd(w1, e.re, sums[1].im)};
            sums[2] = {MulAdd(w2, e.re, sums[2].re), MulAdd(w2, e.im, sums[2].im)};
            sums[3] = {NegMulAdd(w3, e.im, sums[3].re), MulAdd(w3, e.re, sums[3].im)};
        }
        for (int m = 0; m < 4; ++m) store(sums[m], planes{gains.re[m], gains.im[m]} + lane);
    }
}

// sum += gain x, for samples from `offset` into the blocks that `gains` covers.
void Fade(const multipath::cubics& gains, int block, int offset, planes x, int count, planes sum) {
    for (int n = 0; n < count;) {
        const int which = (offset + n) / block, into = (offset + n) % block;
        VC c[4];
        for (int m = 0; m < 4; ++m) c[m] = {all(gains.re[m][which]), all(gains.im[m][which])};
        VF t =
            Mul(Iota(df, into + 0.5f - block / 2), all(2.0f / block)); // Exact, as are its steps.
        for (const int end = std::min(count, n + block - into); n < end; n += width) {
            VC gain = c[3];
            for (int m = 2; m >= 0; --m)
                gain = {MulAdd(gain.re, t, c[m].re), MulAdd(gain.im, t, c[m].im)};
            store(times_add(gain, load(x + n), load(sum + n)), sum + n);
            t = Add(t, all(2.0f * width / block));
        }
    }
}

} // namespace gr::csrd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::csrd::kernels {

HWY_EXPORT(AddRays);
HWY_EXPORT(Fade);

namespace {

constexpr int delay_taps = 2 * (channel_latency + 1);

// A first-order recursion along an array gives the exponential correlation.
void correlate(multipath::cubics& gain, const multipath::cubics& previous, float correlation) {
    const float own = std::sqrt(1 - correlation * correlation);
    for (int m = 0; m < 4; ++m) {
        for (int lane = 0; lane < lanes; ++lane) {
            gain.re[m][lane] = own * gain.re[m][lane] + correlation * previous.re[m][lane];
            gain.im[m][lane] = own * gain.im[m][lane] + correlation * previous.im[m][lane];
        }
    }
}

} // namespace

multipath::multipath(channel_model model) : d_model(std::move(model)) {
    double doppler = 0;
    for (const auto& path : d_model.paths) {
        delay_line& line = d_delays.emplace_back(delay_line{static_cast<int>(path.delay), {}});
        d_memory = std::max(d_memory, line.whole + delay_taps - 1);
        if (const double fraction = path.delay - line.whole; fraction > 0) {
            for (int k = 0; k < delay_taps; ++k) {
                const double t = k - channel_latency - fraction;
                line.taps.push_back(sinc(t) * kaiser(2 * t / delay_taps, 7.5));
            }
        }
        for (const auto* kind : {&path.diffuse, &path.specular})
            for (const auto& rays : *kind)
                for (const auto& ray : rays) doppler = std::max(doppler, std::abs(ray.frequency));
    }
    // Half a radian on each side of a block's middle keeps the cubic within -70 dB.
    while (d_block > lanes && pi * doppler * d_block > 0.5) d_block /= 2;
}

void multipath::prepare(double start) {
    if (d_prepared == start) return;
    d_prepared = start;
    const double centre = start + (d_block - 1) / 2.0;
    const int across = d_model.tx_antennas, pairs = across * d_model.rx_antennas;
    d_gains.assign(d_model.paths.size() * pairs, {});
    cubics* gains = d_gains.data();
    for (const auto& path : d_model.paths) {
        for (size_t i = 0; i < path.diffuse.size(); ++i) {
            HWY_DYNAMIC_DISPATCH(AddRays)(path.diffuse[i], centre, d_block, gains[i]);
            if (i % across > 0 && d_model.tx_correlation > 0)
                correlate(gains[i], gains[i - 1], d_model.tx_correlation);
        }
        for (int i = across; i < pairs && d_model.rx_correlation > 0; ++i)
            correlate(gains[i], gains[i - across], d_model.rx_correlation);
        for (size_t i = 0; i < path.specular.size(); ++i)
            HWY_DYNAMIC_DISPATCH(AddRays)(path.specular[i], centre, d_block, gains[i]);
        gains += pairs;
    }
}

void multipath::render(double epoch, int64_t first, int count, std::span<const planes> in,
                       std::span<const planes> out) {
    for (const planes& antenna : out) antenna.clear(count);
    const int group = lanes * d_block;
    tile scratch;
    for (int done = 0; done < count;) {
        const int offset = (first + done) % group, run = std::min(count - done, group - offset);
        prepare(epoch + (first + done - offset));
        for (size_t p = 0; p < d_delays.size(); ++p) {
            for (size_t tx = 0; tx < in.size(); ++tx) {
                const planes source = in[tx] + (done - d_delays[p].whole);
                planes delayed = source + -channel_latency;
                if (!d_delays[p].taps.empty()) {
                    convolve(d_delays[p].taps, source.re, run, scratch.re);
                    convolve(d_delays[p].taps, source.im, run, scratch.im);
                    delayed = scratch;
                }
                for (size_t rx = 0; rx < out.size(); ++rx) {
                    const cubics& gains = d_gains[(p * out.size() + rx) * in.size() + tx];
                    HWY_DYNAMIC_DISPATCH(Fade)(gains, d_block, offset, delayed, run,
                                               out[rx] + done);
                }
            }
        }
        done += run;
    }
}

} // namespace gr::csrd::kernels
#endif
