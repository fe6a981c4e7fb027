#include "kernels/pulse.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pulse.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::csrd::kernels::HWY_NAMESPACE {

template <int Terms, bool Odd>
void expand_as(const pulse& shape, const float* in, int count, pieces& out) {
    const int span = shape.span;
    const float* const half = shape.half.data();
    for (int n = 0; n < count; n += width) {
        VF sums[Terms];
        for (VF& sum : sums) sum = Zero(df);
        for (int k = 0; 2 * k < span; ++k) {
            const VF late = load(in + n - k), early = load(in + n - (span - 1 - k));
            const VF folded[2] = {Add(late, early), Sub(late, early)};
            for (int m = 0; m < Terms; ++m)
                sums[m] = MulAdd(all(half[k * Terms + m]), folded[(m + Odd) % 2], sums[m]);
        }
        for (int m = 0; m < Terms; ++m) store(sums[m], out.term[m] + n);
    }
}

void Expand(const pulse& shape, const float* in, int count, pieces& out) {
    const auto chosen = shape.terms == 2   ? (shape.odd ? expand_as<2, true> : expand_as<2, false>)
                        : shape.terms == 6 ? (shape.odd ? expand_as<6, true> : expand_as<6, false>)
                                           : (shape.odd ? expand_as<8, true> : expand_as<8, false>);
    chosen(shape, in, count, out);
}

constexpr int point = 22; // Fraction bits of a lane's time.

template <int Vectors, int Terms>
void evaluate_as(const pieces& run, sample_clock clock, int64_t first, int count, float* out) {
    alignas(64) int32_t offsets[lanes];
    for (int lane = 0; lane < width; ++lane) offsets[lane] = (lane * clock.step()) >> (64 - point);
    const VI offset = Load(di, offsets);
    unsigned __int128 time = static_cast<uint64_t>(clock.time(first));
    for (int n = 0; n < count; n += width, time += width * clock.step()) {
        const int interval = time >> 64;
        const VI at = Add(offset, Set(di, static_cast<uint64_t>(time) >> (64 - point)));
        const VI piece = ShiftRight<point>(at);
        const VF fraction = ConvertTo(df, And(at, Set(di, (1 << point) - 1)));
        const VF x = MulAdd(fraction, all(2.0f / (1 << point)), all(-1));
        VF sum = lookup<Vectors>(run.term[Terms - 1] + interval, piece);
        for (int m = Terms - 2; m >= 0; --m)
            sum = MulAdd(sum, x, lookup<Vectors>(run.term[m] + interval, piece));
        store(sum, out + n);
    }
}

template <int Vectors>
auto evaluator(int terms) {
    return terms == 2   ? evaluate_as<Vectors, 2>
           : terms == 6 ? evaluate_as<Vectors, 6>
                        : evaluate_as<Vectors, 8>;
}

void Evaluate(const pieces& run, const sample_clock& clock, int64_t first, int count, float* out) {
    const int vectors = ((clock.step() - 1) >> 64) + 1;
    const auto chosen = vectors == 1   ? evaluator<1>(run.terms)
                        : vectors == 2 ? evaluator<2>(run.terms)
                        : vectors <= 4 ? evaluator<4>(run.terms)
                                       : evaluator<16>(run.terms);
    chosen(run, clock, first, count, out);
}

} // namespace gr::csrd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::csrd::kernels {

HWY_EXPORT(Expand);
HWY_EXPORT(Evaluate);

void pulse::expand(const float* in, int count, pieces& out) const {
    out.terms = terms;
    HWY_DYNAMIC_DISPATCH(Expand)(*this, in, count, out);
}

void pieces::evaluate(const sample_clock& clock, int64_t first, int count, float* out) const {
    HWY_DYNAMIC_DISPATCH(Evaluate)(*this, clock, first, count, out);
}

void pulse::normalise(double energy) {
    double found = 0;
    for (int k = 0; 2 * k < span; ++k) {
        const float* c = &half[k * terms];
        const int weight = 2 * k + 1 == span ? 4 : 2;
        for (int i = 0; i < terms; ++i)
            for (int m = i % 2; m < terms; m += 2)
                found += weight * double{c[i]} * c[m] / (i + m + 1);
    }
    const double scale = std::sqrt(energy / found);
    for (float& c : half) c *= scale;
}

} // namespace gr::csrd::kernels
#endif
