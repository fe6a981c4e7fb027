// Modulators. Digital ones read packed bytes, most significant bit first. Mean output power is 1,
// summed over antennas. A tagged burst keeps its pulse tails and leaves as one segment an antenna;
// an untagged stream has one antenna.
#pragma once

#include <gnuradio/csrd/settings.h>

namespace gr::csrd {

/// y(t) = sum of s[k] h(t - k - span/2), with t in symbols and h a root-raised cosine.
///
/// Bits choose a point. The steps that follow are, in order: differential coding, rotation,
/// space-time coding, spreading, pulse shaping.
struct CSRD_API linear_modulator_settings {
    /// Indexed by bit pattern; 2 to 65,536 points, a power of two. Scaled to unit mean power.
    std::vector<std::complex<float>> points{1, -1};
    double samples_per_symbol = 4; ///< Any real number from 1; samples a chip when spreading.
    double rolloff = 0.35;         ///< 0 to 1.
    int span = 12;                 ///< Pulse length in symbols, 2 to 128.
    double phase_rad = 0;          ///< Turns every symbol alike.
    bool differential = false;     ///< A point's angle is the step from the last symbol.
    bool offset = false;           ///< Q lags I by half a symbol.
    std::vector<float> spreading;  ///< Chips that each symbol is multiplied by.
    int antennas = 1;              ///< 1 to 4. Two use Alamouti's code.
    double ostbc_rate = 0.75;      ///< 0.5 or 0.75, on three and four antennas.
    CSRD_FIELDS(points, samples_per_symbol, rolloff, span, phase_rad, differential, offset,
                spreading, antennas, ostbc_rate)
};
CSRD_BLOCK(linear_modulator)

/// y(t) = exp(j pi h sum of a[k] q(t - k)), with a = -(M-1), ..., -1, 1, ..., M-1 and q rising
/// from 0 to 1: linearly over one symbol, or as a Gaussian-filtered symbol if `bt` is set.
///
/// A burst's envelope rises and falls over one symbol, centred on its edges. With `continuous` off
/// it is FSK: the symbol picks one of M free-running oscillators, h symbol rates apart, and the
/// result is filtered to Carson's band plus two symbol rates.
struct CSRD_API cpm_modulator_settings {
    int order = 2;                 ///< M, a power of two from 2 to 256.
    double modulation_index = 0.5; ///< h.
    double samples_per_symbol = 8; ///< Any real number above h (M - 1) + 1; + 6 for FSK.
    std::optional<double> bt;      ///< 0.1 to 2.
    int pulse_symbols = 4;         ///< Length of the Gaussian pulse, 1 to 32.
    bool gray = true;
    bool precoded = false; ///< For M = 2: a[k] = +1 where bit k differs from bit k - 1.
    bool continuous = true;
    uint64_t seed = 0; ///< Starting phases of the FSK oscillators.
    CSRD_FIELDS(order, modulation_index, samples_per_symbol, bt, pulse_symbols, gray, precoded,
                continuous, seed)
};
CSRD_BLOCK(cpm_modulator)

} // namespace gr::csrd
