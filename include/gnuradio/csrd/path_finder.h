// Finds the paths between two isotropic, vertically polarised antennas among prisms on flat ground.
// Lengths are in metres, with z up. Fields vary as exp(j w t).
#pragma once

#include <gnuradio/csrd/settings.h>

#include <array>

namespace gr::csrd {

using point3 = std::array<double, 3>;

/// Rings run anticlockwise round a building and clockwise round a courtyard, and are not closed.
struct CSRD_API map_tile {
    std::array<double, 4> bounds; ///< West, south, east and north.
    std::vector<double> x, y;
    std::vector<int> ring_ends, building_ends;
    std::vector<double> heights;
    std::vector<int> materials;
    std::vector<uint8_t> ground; ///< Materials of cells over the bounds, the southern row first.
    int ground_columns = 1;
    CSRD_FIELDS(bounds, x, y, ring_ends, building_ends, heights, materials, ground, ground_columns)
};

struct CSRD_API trace_settings {
    double frequency_hz = 1e9;
    std::vector<std::complex<double>> permittivities; ///< Relative, by material.
    int order = 3;                                    ///< Most reflections on a path, 0 to 4.
    bool diffraction = true; ///< Also gives an obstructed link its over-rooftop path.
    bool ground = true;      ///< Whether the ground reflects.
    CSRD_FIELDS(frequency_hz, permittivities, order, diffraction, ground)
};

struct CSRD_API ray_path {
    double delay_s = 0;
    std::complex<double> gain;             ///< With the carrier's phase along the path.
    point3 departure, arrival;             ///< Unit vectors that point away from each end.
    std::vector<std::string> interactions; ///< wall, ground, roof, edge or rooftop.
    std::vector<point3> points;
    CSRD_FIELDS(delay_s, gain, departure, arrival, interactions, points)
};

namespace raytrace {
class city;
}

class CSRD_API path_finder {
public:
    explicit path_finder(const map_tile& tile);

    /// The highest roof over a place, or 0.
    double height_at(double x, double y) const;

    /// Strongest first.
    std::vector<ray_path> trace(const point3& tx, const point3& rx,
                                const trace_settings& settings) const;

    /// The summed power gain in dB of reflected and over-rooftop paths to the middle of each cell,
    /// the southern row first; NaN inside buildings.
    std::vector<float> coverage(const point3& tx, double height, int columns, int rows,
                                const trace_settings& settings) const;

private:
    std::shared_ptr<const raytrace::city> d_city;
};

} // namespace gr::csrd
