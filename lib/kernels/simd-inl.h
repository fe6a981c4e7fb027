// Vector helpers. Highway compiles this once for each instruction set.
#if defined(CSRD_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CSRD_SIMD_INL_H
#undef CSRD_SIMD_INL_H
#else
#define CSRD_SIMD_INL_H
#endif

#include "kernels/samples.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::csrd::kernels::HWY_NAMESPACE {

using namespace hwy::HWY_NAMESPACE;

constexpr CappedTag<float, lanes> df;
constexpr CappedTag<int32_t, lanes> di;
constexpr CappedTag<uint32_t, lanes> du;
constexpr int width = MaxLanes(df);
using VF = Vec<decltype(df)>;
using VI = Vec<decltype(di)>;
using VU = Vec<decltype(du)>;

struct VC {
    VF re, im;
};

HWY_INLINE VF all(float value) { return Set(df, value); }
HWY_INLINE VF load(const float* from) { return LoadU(df, from); }
HWY_INLINE VC load(planes from) { return {load(from.re), load(from.im)}; }
HWY_INLINE void store(VF value, float* to) { StoreU(value, df, to); }

HWY_INLINE void store(VC value, planes to) {
    store(value.re, to.re);
    store(value.im, to.im);
}

HWY_INLINE VC times(VC a, VC b) {
    return {NegMulAdd(a.im, b.im, Mul(a.re, b.re)), MulAdd(a.im, b.re, Mul(a.re, b.im))};
}

HWY_INLINE VC times_add(VC a, VC b, VC sum) {
    return {NegMulAdd(a.im, b.im, MulAdd(a.re, b.re, sum.re)),
            MulAdd(a.im, b.re, MulAdd(a.re, b.im, sum.im))};
}

/// The highest power's coefficient comes first.
template <class... Rest>
HWY_INLINE VF horner(VF x, float highest, Rest... rest) {
    VF sum = all(highest);
    ((sum = MulAdd(sum, x, all(rest))), ...);
    return sum;
}

/// exp(j 2 pi turns), within 3e-7.
HWY_INLINE VC phasor(VF turns) {
    const VF half_turns = Add(turns, turns);
    // Adding 1.5 * 2^23 rounds to a whole number and leaves its parity in the lowest bit.
    const VF shifted = Add(half_turns, all(12582912.0f));
    const VF x = Sub(half_turns, Sub(shifted, all(12582912.0f)));
    const VF sign = BitCast(df, ShiftLeft<31>(BitCast(du, shifted)));
    const VF x2 = Mul(x, x);
    const VF cos = horner(x2, 0.219689611f, -1.33187657f, 4.05841135f, -4.93479283f, 1.0f);
    const VF sin = horner(x2, 0.0776576603f, -0.598291286f, 2.55007752f, -5.16771008f, 3.14159264f);
    return {Xor(cos, sign), Mul(sin, Xor(x, sign))};
}

/// A 32-bit phase word in turns.
HWY_INLINE VF word_turns(VU word) { return Mul(ConvertTo(df, BitCast(di, word)), all(0x1p-32f)); }

/// table[index], for indices below `Vectors * width`. Shuffles beat a gather on up to four vectors.
template <int Vectors>
HWY_INLINE VF lookup(const float* table, VI index) {
    if constexpr (Vectors > 4 || width < 4) {
        return GatherIndex(df, table, index);
    } else {
        const auto lane = IndicesFromVec(df, And(index, Set(di, width - 1)));
        VF found = TableLookupLanes(load(table), lane);
        for (int part = 1; part < Vectors; ++part) {
            const auto beyond = RebindMask(df, Gt(index, Set(di, part * width - 1)));
            found = IfThenElse(beyond, TableLookupLanes(load(table + part * width), lane), found);
        }
        return found;
    }
}

} // namespace gr::csrd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
