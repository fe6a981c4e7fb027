#include "raytrace/city.h"

#include "kernels/numeric.h"

#include <numeric>

namespace gr::csrd::raytrace {

city::city(const map_tile& map)
    : tile(map), d_low{map.bounds[0], map.bounds[1]}, d_high{map.bounds[2], map.bounds[3]} {
    const size_t count = map.building_ends.size();
    if (map.x.size() != map.y.size() || map.heights.size() != count ||
        map.materials.size() != count || map.ground_columns < 1 || map.ground.empty() ||
        map.ground.size() % map.ground_columns)
        kernels::refuse("the map's arrays do not agree in length");
    for (int building = 0, ring = 0, first = 0; building < std::ssize(map.heights); ++building) {
        d_first_walls.push_back(walls.size());
        tallest = std::max(tallest, map.heights[building]);
        for (; ring < map.building_ends[building]; first = map.ring_ends[ring++]) {
            const int end = map.ring_ends.at(ring), base = walls.size();
            for (int k = first; k < end; ++k) {
                const int after = k + 1 < end ? k + 1 : first;
                const vec2 a{map.x.at(k), map.y.at(k)},
                    edge = vec2{map.x.at(after), map.y.at(after)} - a;
                if (kernels::within("a wall's length", length(edge), 0, 1e6) < touch) continue;
                const vec2 along = edge * (1 / length(edge));
                walls.push_back({a,
                                 along,
                                 {along.y, -along.x},
                                 length(edge),
                                 map.heights[building],
                                 map.materials[building],
                                 building,
                                 int(walls.size() + 1)});
                d_low = {std::min(d_low.x, a.x), std::min(d_low.y, a.y)};
                d_high = {std::max(d_high.x, a.x), std::max(d_high.y, a.y)};
            }
            if (base < std::ssize(walls)) walls.back().next = base;
        }
    }
    d_first_walls.push_back(walls.size());
    // An odd margin keeps walls at round coordinates off the cells' edges.
    d_low = d_low - vec2{1.2345, 1.2345};
    const vec2 size = d_high - d_low + vec2{1, 1};
    d_cell =
        std::max(std::sqrt(size.x * size.y / (walls.size() + 1)), std::max(size.x, size.y) / 512);
    d_columns = std::ceil(size.x / d_cell);
    d_rows = std::ceil(size.y / d_cell);
    d_high = d_low + vec2{d_columns * d_cell, d_rows * d_cell};

    const auto each_cell = [&](vec2 low, vec2 high, auto visit) {
        for (int j = row(low.y); j <= row(high.y); ++j)
            for (int i = column(low.x); i <= column(high.x); ++i)
                visit(j * d_columns + i, d_low + vec2{i + 0.5, j + 0.5} * d_cell);
    };
    std::vector<std::pair<int, int>> placed;
    d_buildings.resize(d_columns * d_rows);
    std::vector<int> by_height(count);
    std::iota(by_height.begin(), by_height.end(), 0);
    std::ranges::stable_sort(by_height, std::greater(), [&](int b) { return map.heights[b]; });
    for (const int building : by_height) {
        vec2 low = d_high, high = d_low;
        for (int w = d_first_walls[building]; w < d_first_walls[building + 1]; ++w) {
            const wall& each = walls[w];
            const vec2 from{std::min(each.a.x, each.b().x) - touch,
                            std::min(each.a.y, each.b().y) - touch};
            const vec2 to{std::max(each.a.x, each.b().x) + touch,
                          std::max(each.a.y, each.b().y) + touch};
            const double reach =
                d_cell * 0.5001 * (std::abs(each.normal.x) + std::abs(each.normal.y));
            each_cell(from, to, [&](int cell, vec2 middle) {
                if (std::abs(each.side(middle)) <= reach) placed.emplace_back(cell, w);
            });
            low = {std::min(low.x, from.x), std::min(low.y, from.y)};
            high = {std::max(high.x, to.x), std::max(high.y, to.y)};
        }
        each_cell(low, high, [&](int cell, vec2) { d_buildings[cell].push_back(building); });
    }
    std::ranges::sort(placed);
    d_starts.assign(d_buildings.size() + 1, 0);
    for (const auto& [cell, w] : placed) {
        ++d_starts[cell + 1];
        d_entries.push_back({walls[w].a, walls[w].along * walls[w].length, walls[w].top, w});
    }
    std::partial_sum(d_starts.begin(), d_starts.end(), d_starts.begin());
}

int city::building_at(vec2 p) const {
    for (const int building : d_buildings[row(p.y) * d_columns + column(p.x)]) {
        bool inside = false;
        for (int w = d_first_walls[building]; w < d_first_walls[building + 1]; ++w) {
            const vec2 a = walls[w].a, b = walls[walls[w].next].a;
            if ((a.y > p.y) != (b.y > p.y)) inside ^= (cross(b - a, p - a) > 0) == (b.y > a.y);
        }
        if (inside) return building;
    }
    return -1;
}

int city::ground_at(vec2 p) const {
    const auto& [west, south, east, north] = tile.bounds;
    const int columns = tile.ground_columns, rows = tile.ground.size() / columns;
    const int i = std::clamp((p.x - west) / (east - west) * columns, 0.0, columns - 1.0);
    const int j = std::clamp((p.y - south) / (north - south) * rows, 0.0, rows - 1.0);
    return tile.ground[j * columns + i];
}

bool city::is_clear(vec3 from, vec3 to) const {
    const double span = length((to - from).plan()), slope = (to.z - from.z) / span;
    bool clear = true;
    if (span > touch)
        walk(from.plan(), (to - from).plan() * (1 / span), span - touch,
             [&](const crossing& met) { return clear = from.z + slope * met.distance >= met.top; });
    return clear;
}

} // namespace gr::csrd::raytrace
