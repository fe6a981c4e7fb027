#include "kernels/amplifier.h"
#include "kernels/numeric.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/amplifier_table.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::csrd::kernels::HWY_NAMESPACE {

void Amplify(const amplifier_table& shared, planes x, int count) {
    const amplifier_table table = shared; // A local copy cannot alias x, so it stays in registers.
    constexpr int vectors = table.octaves / width;
    const VF top = all((1 << table.octaves) - 0.01f);
    for (int n = 0; n < count; n += width) {
        VC in = load(x + n);
        const VF wanted =
            Mul(Sqrt(MulAdd(in.re, in.re, Mul(in.im, in.im))), all(table.input_scale));
        const auto inside = Lt(wanted, top);
        const VF r = IfThenElse(inside, wanted, top);
        if (!AllTrue(df, inside)) {
            const VF limit = IfThenElse(inside, all(1), Div(top, wanted));
            in = {Mul(in.re, limit), Mul(in.im, limit)};
        }
        const VI bits = BitCast(di, r);
        const VI octave = Max(Sub(ShiftRight<23>(bits), Set(di, 127)), Zero(di));
        const VF mantissa = BitCast(df, Or(And(bits, Set(di, 0x7fffff)), Set(di, 0x40000000)));
        const VF at = IfThenElse(Lt(r, all(2)), Sub(r, all(1)), Sub(mantissa, all(3)));
        VC gain{lookup<vectors>(table.re[table.terms - 1], octave),
                lookup<vectors>(table.im[table.terms - 1], octave)};
        for (int m = table.terms - 2; m >= 0; --m)
            gain = {MulAdd(gain.re, at, lookup<vectors>(table.re[m], octave)),
                    MulAdd(gain.im, at, lookup<vectors>(table.im[m], octave))};
        store(times(in, gain), x + n);
    }
}

} // namespace gr::csrd::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::csrd::kernels {

HWY_EXPORT(Amplify);

amplifier_table::amplifier_table(const amplifier_curve& curve, std::optional<double> backoff_db,
                                 double reference_power) {
    const double unit = std::ldexp(curve.knee, octaves_above_knee - octaves);
    double drive = 1, gain = 1;
    if (backoff_db) {
        const double level = amplitude_ratio(-within("backoff_db", *backoff_db, -20, 100));
        drive = curve.compression * level / std::sqrt(reference_power);
        gain = 1 / curve.small_signal_gain;
    }
    input_scale = drive / unit;
    for (int octave = 0; octave < octaves; ++octave) {
        const auto fitted = fit_polynomial<terms>([&](double x) {
            // The lowest piece reaches down to zero.
            return gain * curve.gain(unit * (octave == 0 ? x + 1 : (x + 3) / 2 * (1 << octave)));
        });
        for (int m = 0; m < terms; ++m) {
            re[m][octave] = fitted[m].real();
            im[m][octave] = fitted[m].imag();
        }
    }
}

void amplifier_table::apply(planes x, int count) const {
    HWY_DYNAMIC_DISPATCH(Amplify)(*this, x, count);
}

} // namespace gr::csrd::kernels
#endif
