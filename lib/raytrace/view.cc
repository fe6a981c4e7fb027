#include "raytrace/view.h"

#include <utility>

namespace gr::csrd::raytrace {
namespace {

constexpr double ring_width = 4;
constexpr int rings = 1024;

// Twice round, so that a wall's rays are one run of indices.
struct directions {
    float x[2 * ray_count], y[2 * ray_count];
    directions() {
        for (int k = 0; k < 2 * ray_count; ++k) {
            x[k] = ray_direction(k).x;
            y[k] = ray_direction(k).y;
        }
    }
};

int ring_of(double distance) { return std::min(distance / ring_width, rings - 1.0); }

} // namespace

view::view(const city& map, vec3 source, double ceiling)
    : beams{{-1, -1, 0, source.plan()}}, meets_tall_wall(ray_count) {
    static const directions rays;
    const int count = map.walls.size();
    std::vector<float> bearings(count), distances(count);
    for (int w = 0; w < count; ++w) {
        const vec2 corner = map.walls[w].a - source.plan();
        bearings[w] = ray_at(corner);
        distances[w] = length(corner);
    }

    // A wall is tested when the sweep reaches it, and hides others once the sweep has passed it.
    std::vector<int> heads(2 * rings, -1), links(2 * count);
    const auto file = [&](int ring, int w, bool hides) {
        links[2 * w + hides] = std::exchange(heads[2 * ring + hides], 2 * w + hides);
    };
    for (int w = 0; w < count; ++w) {
        const wall& each = map.walls[w];
        const double side = each.side(source.plan()),
                     along = dot(source.plan() - each.a, each.along);
        const auto [nearer, farther] = std::minmax(distances[w], distances[each.next]);
        if (side > touch) file(ring_of(along > 0 && along < each.length ? side : nearer), w, false);
        // A roof's near edge hides most if it is above the source, and its far edge if below.
        if (std::abs(side) > touch && (side > 0) == (each.top >= source.z))
            file(ring_of(farther), w, true);
    }

    std::vector<float> horizon(ray_count, -1e9f);
    for (int list = 0; list < 2 * rings; ++list) {
        for (int item = heads[list]; item >= 0; item = links[item]) {
            const int w = item / 2;
            const wall& each = map.walls[w];
            const double side = each.side(source.plan());
            const float from = bearings[side > 0 ? each.next : w],
                        to = bearings[side > 0 ? w : each.next];
            const float width = to - from + (to < from - ray_count / 4 ? ray_count : 0);
            // Along a ray, the inverse of the wall's distance is linear in the ray's direction.
            const double height =
                (item % 2 ? each.top : std::min(each.top, ceiling) + 1e-3) - source.z;
            const float sx = -height * each.normal.x / side, sy = -height * each.normal.y / side;
            if (item % 2) {
                for (int k = std::ceil(from), end = std::floor(from + width); k <= end; ++k) {
                    float& slope = horizon[k < ray_count ? k : k - ray_count];
                    slope = std::max(slope, sx * rays.x[k] + sy * rays.y[k]);
                }
                continue;
            }
            // The rays on either side count too, so that no wall falls between two.
            bool seen = false;
            const bool tall = each.top >= source.z;
            for (int k = from, end = std::ceil(from + width); k <= end && (tall || !seen); ++k) {
                const int ray = k < ray_count ? k : k - ray_count;
                const bool clear = horizon[ray] <= sx * rays.x[k] + sy * rays.y[k];
                seen |= clear;
                meets_tall_wall[ray] |= clear && tall;
            }
            if (seen) beams.push_back({0, w, 1, each.mirror(source.plan())});
        }
    }
}

} // namespace gr::csrd::raytrace
