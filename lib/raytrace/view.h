#pragma once

#include "raytrace/fan.h"

namespace gr::csrd::raytrace {

/// What a point sees below a ceiling. A fan would visit each cell once for every ray through it;
/// this sweeps outward and draws each wall once on a horizon, which has one slope a ray.
struct view {
    view(const city& map, vec3 source, double ceiling);

    /// The root, then the walls in view. A few hidden ones may be among them.
    std::vector<beam> beams;
    /// For each ray, whether it meets a wall in view that is as tall as the source.
    std::vector<uint8_t> meets_tall_wall;
};

} // namespace gr::csrd::raytrace
