// Walls in a uniform grid, and the questions that the search asks of them.
#pragma once

#include "raytrace/vectors.h"

#include <gnuradio/csrd/path_finder.h>

#include <algorithm>

namespace gr::csrd::raytrace {

// A point on a wall is not blocked by that wall, or by one that lies on it.
inline constexpr double touch = 1e-5;

struct wall {
    vec2 a, along, normal; // `along` is a unit vector, and `normal` points outdoors.
    double length, top;
    int material, building, next; // The next wall of its ring starts where it ends.

    vec2 b() const { return a + along * length; }
    double side(vec2 p) const { return dot(p - a, normal); }
    vec2 mirror(vec2 p) const { return p - normal * (2 * side(p)); }
};

struct crossing {
    double distance, top;
    int wall;
};

class city {
public:
    explicit city(const map_tile& tile);

    /// The tallest building over a place, or -1.
    int building_at(vec2 p) const;
    double height_at(vec2 p) const {
        const int found = building_at(p);
        return found < 0 ? 0 : tile.heights[found];
    }
    bool is_indoors(vec3 p) const { return height_at(p.plan()) > p.z; }
    int ground_at(vec2 p) const;

    /// Calls `visit(crossing)` on each wall that a ray meets, nearest first, until it returns
    /// false. `reach` may shrink meanwhile.
    template <class Visit>
    void walk(vec2 from, vec2 direction, const double& reach, Visit&& visit) const;

    /// Whether a straight line passes over every wall.
    bool is_clear(vec3 from, vec3 to) const;

    const map_tile tile;
    std::vector<wall> walls;
    double tallest = 0;

private:
    struct entry {
        vec2 a, edge;
        double top;
        int wall;
    };

    int column(double x) const { return std::clamp((x - d_low.x) / d_cell, 0.0, d_columns - 1.0); }
    int row(double y) const { return std::clamp((y - d_low.y) / d_cell, 0.0, d_rows - 1.0); }

    vec2 d_low, d_high;
    double d_cell;
    int d_columns, d_rows;
    std::vector<int> d_starts; // Of each cell's entries.
    std::vector<entry> d_entries;
    std::vector<std::vector<int>> d_buildings; // By cell, tallest first.
    std::vector<int> d_first_walls;            // Of each building.
};

template <class Visit>
void city::walk(vec2 from, vec2 direction, const double& reach, Visit&& visit) const {
    const vec2 per{1 / (direction.x ? direction.x : 1e-30),
                   1 / (direction.y ? direction.y : 1e-30)};
    const auto [x0, x1] = std::minmax({(d_low.x - from.x) * per.x, (d_high.x - from.x) * per.x});
    const auto [y0, y1] = std::minmax({(d_low.y - from.y) * per.y, (d_high.y - from.y) * per.y});
    double entered = std::max({x0, y0, touch});
    if (entered >= std::min(x1, y1)) return;
    int i = column(from.x + direction.x * entered), j = row(from.y + direction.y * entered);
    const int di = per.x > 0 ? 1 : -1, dj = per.y > 0 ? 1 : -1;
    double next_x = (d_low.x + (i + (di > 0)) * d_cell - from.x) * per.x;
    double next_y = (d_low.y + (j + (dj > 0)) * d_cell - from.y) * per.y;
    while (entered < reach) {
        const double left = std::min(next_x, next_y);
        const int cell = j * d_columns + i;
        // A cell seldom holds two crossings, so looking again for each is cheaper than sorting.
        for (crossing last{entered, 0, -1};;) {
            crossing nearest{std::min(left, reach), 0, -1};
            int found = 0;
            for (int k = d_starts[cell]; k < d_starts[cell + 1]; ++k) {
                const entry& each = d_entries[k];
                const vec2 offset = each.a - from;
                const double start = cross(direction, offset), turn = cross(direction, each.edge);
                if ((start > 0) == (start + turn > 0)) continue;
                const double distance = cross(offset, each.edge) / turn;
                if (std::pair(distance, each.wall) <= std::pair(last.distance, last.wall) ||
                    distance >= left)
                    continue;
                ++found;
                if (distance < nearest.distance) nearest = {distance, each.top, each.wall};
            }
            if (nearest.wall < 0) break;
            if (!visit(last = nearest)) return;
            if (found == 1) break;
        }
        entered = std::max(entered, left);
        if (next_x < next_y) {
            if ((i += di) < 0 || i == d_columns) return;
            next_x += d_cell * std::abs(per.x);
        } else {
            if ((j += dj) < 0 || j == d_rows) return;
            next_y += d_cell * std::abs(per.y);
        }
    }
}

} // namespace gr::csrd::raytrace
