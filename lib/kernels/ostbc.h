#pragma once

#include "kernels/numeric.h"
#include "kernels/samples.h"

#include <span>

namespace gr::csrd::kernels {

/// An orthogonal space-time block code. Total power is that of one antenna alone.
///
/// Two antennas use Alamouti's code. Three and four use columns of Tarokh's rate 1/2 design, or of
/// a rate 3/4 design; docs/classes.md has the matrices.
class space_time_code {
public:
    space_time_code(int antennas, double rate) : antennas(within("antennas", antennas, 1, 4)) {
        if (rate != 0.5 && rate != 0.75)
            refuse("ostbc_rate is ", rate, ", but must be 0.5 or 0.75");
        d_rows = antennas == 1   ? design(plain)
                 : antennas == 2 ? design(alamouti)
                 : rate == 0.5   ? design(half_rate)
                                 : design(three_quarter_rate);
        slots = d_rows.size();
        symbols = antennas <= 2 ? slots : slots * rate;
        const int filled = antennas > 2 && rate == 0.75 ? 3 : 4;
        d_gain = std::sqrt(4.0 / (antennas * filled));
    }

    /// What `antenna` sends in `slot`, for a block of symbols.
    sample encode(const sample* block, int slot, int antenna) const {
        const int entry = d_rows[slot][antenna];
        if (entry == 0) return 0;
        const sample symbol = block[std::abs(entry) % 10 - 1];
        return (std::abs(entry) > 10 ? std::conj(symbol) : symbol) * (entry < 0 ? -d_gain : d_gain);
    }

    int antennas, slots, symbols;

private:
    // A row is a time slot. k stands for symbol k, and 10 + k for its conjugate.
    using row = std::array<int, 4>;
    using design = std::span<const row>;
    static constexpr row plain[] = {{1}};
    static constexpr row alamouti[] = {{1, 2}, {-12, 11}};
    static constexpr row three_quarter_rate[] = {
        {1, 2, 3, 0}, {-12, 11, 0, 3}, {13, 0, -11, 2}, {0, 13, -12, -1}};
    static constexpr row half_rate[] = {{1, 2, 3, 4},       {-2, 1, -4, 3},    {-3, 4, 1, -2},
                                        {-4, -3, 2, 1},     {11, 12, 13, 14},  {-12, 11, -14, 13},
                                        {-13, 14, 11, -12}, {-14, -13, 12, 11}};

    design d_rows;
    float d_gain;
};

} // namespace gr::csrd::kernels
