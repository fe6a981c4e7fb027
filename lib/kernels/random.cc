#include "kernels/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/random.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::csrd::kernels::HWY_NAMESPACE {

// Each round waits on the last, so several vectors run side by side.
constexpr int batch = width == lanes ? 4 : 2;

struct words {
    VU a[batch], b[batch];
};

template <int... Rotations>
HWY_INLINE void rounds(words& x) {
    const auto one = [&]<int Rotation>() HWY_ATTR {
        for (int i = 0; i < batch; ++i) {
            x.a[i] = Add(x.a[i], x.b[i]);
            x.b[i] = Xor(RotateRight<32 - Rotation>(x.b[i]), x.a[i]);
        }
    };
    (one.template operator()<Rotations>(), ...);
}

HWY_INLINE void inject(words& x, uint32_t a, uint32_t b) {
    for (int i = 0; i < batch; ++i) {
        x.a[i] = Add(x.a[i], Set(du, a));
        x.b[i] = Add(x.b[i], Set(du, b));
    }
}

/// Threefry-2x32 with 13 rounds, which passes BigCrush (Salmon et al., 2011).
HWY_INLINE words threefry(uint64_t key, uint64_t counter) {
    const uint32_t k0 = key, k1 = key >> 32, k2 = k0 ^ k1 ^ 0x1BD11BDA;
    words x;
    for (int i = 0; i < batch; ++i, counter += width) {
        x.a[i] = Add(Iota(du, 0), Set(du, static_cast<uint32_t>(counter) + k0));
        x.b[i] = Set(du, static_cast<uint32_t>(counter >> 32) + k1);
    }
    rounds<13, 15, 26, 6>(x);
    inject(x, k1, k2 + 1);
    rounds<17, 29, 16, 24>(x);
    inject(x, k2, k0 + 2);
    rounds<13, 15, 26, 6>(x);
    inject(x, k0, k1 + 3);
    rounds<17>(x);
    return x;
}

/// -ln(u) for the u in (0, 1] that a random word stands for.
HWY_INLINE VF exponential(VU word) {
    const VI bits = BitCast(di, ConvertTo(df, BitCast(di, Or(ShiftRight<1>(word), Set(du, 1)))));
    const VI octaves = ShiftRight<23>(Sub(bits, Set(di, 0x3f3504f3))); // Counted from sqrt(1/2).
    const VF x = Sub(BitCast(df, Sub(bits, ShiftLeft<23>(octaves))), all(1));
    const VF ratio = horner(x, -0.119310544f, 0.186807514f, -0.204917597f, 0.249082892f,
                            -0.333146738f, 0.50001145f, -1.00000096f);
    return MulAdd(ConvertTo(df, Sub(Set(di, 31), octaves)), all(0.693147181f), Mul(x, ratio));
}

void DrawUniform(uint64_t key, int64_t first, int count, planes out) {
    for (int n = 0; n < count; n += batch * width) {
        const words x = threefry(key, first + n);
        for (int i = 0; i < batch; ++i)
            store({word_turns(x.a[i]), word_turns(x.b[i])}, out + (n + i * width));
    }
}

void AddGaussian(uint64_t key, int64_t first, float rms, planes x, int count) {
    for (int n = 0; n < count; n += batch * width) {
        const words drawn = threefry(key, first + n);
        for (int i = 0; i < batch; ++i) { // Box and Muller's transform.
            const VF radius = Mul(Sqrt(exponential(drawn.a[i])), all(rms));
            const VC direction = phasor(word_turns(drawn.b[i]));
            const planes at = x + (n + i * width);
            const VC sum = load(at);
            store({MulAdd(radius, direction.re, sum.re), MulAdd(radius, direction.im, sum.im)}, at);
        }
    }
}

} // namespace gr::csrd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::csrd::kernels {

HWY_EXPORT(DrawUniform);
HWY_EXPORT(AddGaussian);

void draw_uniform(uint64_t key, int64_t first, int count, planes out) {
    HWY_DYNAMIC_DISPATCH(DrawUniform)(key, first, count, out);
}

void add_gaussian(uint64_t key, int64_t first, float rms, planes x, int count) {
    HWY_DYNAMIC_DISPATCH(AddGaussian)(key, first, rms, x, count);
}

} // namespace gr::csrd::kernels
#endif
