// Scalar helpers with which kernels check their settings and fill their tables.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace gr::csrd::kernels {

using std::numbers::pi;

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
    std::ostringstream message;
    (message << ... << parts);
    throw std::invalid_argument(message.str());
}

/// Returns `value` if it is in range.
template <class T>
T within(const char* name, T value, double low, double high) {
    if (!(value >= low && value <= high))
        refuse(name, " is ", value, ", but must be from ", low, " to ", high);
    return value;
}

inline double rate(const char* name, double hz) { return within(name, hz, 1e-6, 1e12); }
inline double power_ratio(double db) { return std::exp(db * std::numbers::ln10 / 10); }
inline double amplitude_ratio(double db) { return power_ratio(db / 2); }
inline double decibels(double ratio) { return 10 * std::log10(ratio); }
inline double radians(double degrees) { return degrees * pi / 180; }
inline double sinc(double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }

/// The Kaiser window over [-1, 1].
inline double kaiser(double x, double beta) {
    const auto bessel = [](double quarter_square) { // std::cyl_bessel_i is ten times slower.
        double term = 1, sum = 1;
        for (int k = 1; k <= 16; ++k) sum += term *= quarter_square * (1.0 / (k * k));
        return sum;
    };
    return bessel(beta * beta / 4 * (1 - x * x)) / bessel(beta * beta / 4);
}

/// An odd-length lowpass filter. Frequencies are in cycles a sample; the cutoff is at -6 dB.
inline std::vector<float> lowpass(double cutoff, double transition, double stop_db) {
    const int half = std::ceil((stop_db - 7.95) / (14.36 * transition) / 2);
    std::vector<float> taps(2 * half + 1);
    for (int n = 0; n <= half; ++n)
        taps[half - n] = taps[half + n] =
            2 * cutoff * sinc(2 * cutoff * n) * kaiser(1.0 * n / half, 0.1102 * (stop_db - 8.7));
    return taps;
}

/// The polynomial, lowest power first, that meets `curve` at the Chebyshev nodes of [-1, 1].
template <int Terms, class Curve>
auto fit_polynomial(Curve&& curve) {
    static const auto nodes = [] {
        std::array<double, Terms> result;
        for (int i = 0; i < Terms; ++i) result[i] = std::cos(pi * (i + 0.5) / Terms);
        return result;
    }();
    std::array<decltype(curve(0.0)), Terms> c;
    for (int i = 0; i < Terms; ++i) c[i] = curve(nodes[i]);
    for (int k = 1; k < Terms; ++k) // Newton's divided differences, then his form multiplied out.
        for (int i = Terms - 1; i >= k; --i) c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - k]);
    for (int k = Terms - 2; k >= 0; --k)
        for (int i = k; i < Terms - 1; ++i) c[i] -= nodes[k] * c[i + 1];
    return c;
}

} // namespace gr::csrd::kernels
