// A fan of rays in plan view, which finds the sequences of walls worth solving exactly.
#pragma once

#include "kernels/numeric.h"
#include "raytrace/city.h"

#include <span>
#include <unordered_map>

namespace gr::csrd::raytrace {

inline constexpr int ray_count = 8192;

/// No ray runs along an axis, as many walls do.
inline vec2 ray_direction(double ray) {
    const double angle = 2 * kernels::pi * (ray + 0.37) / ray_count;
    return {std::cos(angle), std::sin(angle)};
}

/// The inverse, from 0 up to `ray_count`.
inline float ray_at(vec2 direction) {
    const float ray =
        std::atan2(float(direction.y), float(direction.x)) * float(ray_count / (2 * kernels::pi)) -
        0.37f;
    return ray < 0 ? std::min(ray + ray_count, ray_count - 1e-3f) : ray;
}

/// A sequence of walls, as its last wall and the sequence before it. Beam 0 has none.
struct beam {
    int parent, wall, depth;
    vec2 image;
};

/// Each ray carries the slopes with which it is still alive. A wall takes those that hit it, which
/// reflect, and leaves those that pass over.
class fan {
public:
    /// Paths stay between the heights `floor` and `ceiling`. Those that bounce off the ground or a
    /// roof have no one slope, so with `bouncing` only the ceiling counts.
    struct limits {
        int depth;
        double floor, ceiling;
        bool bouncing = false;
        std::span<const uint8_t> chosen = {}; ///< If given, which rays to follow.
    };

    /// Calls `leg(beam, start, direction, travelled, length, lowest slope, highest slope)` on each
    /// stretch of a ray between two walls.
    template <class Leg>
    fan(const city& map, vec3 source, const limits& limit, Leg&& leg, bool to_the_end = false)
        : beams{{-1, -1, 0, source.plan()}}, d_map(map), d_z(source.z), d_limit(limit),
          d_to_the_end(to_the_end), d_first(map.walls.size()) {
        for (int k = 0; k < ray_count && limit.depth > 0; ++k)
            if (limit.chosen.empty() || limit.chosen[k])
                follow(0, source.plan(), ray_direction(k), 0, -1e9, 1e9, leg);
    }

    fan(const city& map, vec3 source, const limits& limit)
        : fan(map, source, limit, [](auto...) {}) {}

    std::vector<beam> beams;

private:
    int child(int parent, int wall) {
        int& index = parent == 0 ? d_first[wall] : d_deeper[uint64_t(parent) << 32 | wall];
        if (index == 0) {
            index = beams.size();
            beams.push_back({parent, wall, beams[parent].depth + 1,
                             d_map.walls[wall].mirror(beams[parent].image)});
        }
        return index;
    }

    template <class Leg>
    void follow(int node, vec2 from, vec2 direction, double travelled, double low, double high,
                Leg& leg) {
        const double up = d_limit.ceiling - d_z + touch, down = d_limit.floor - d_z - touch;
        // A ray that has risen over the tallest roof meets no more walls.
        const double rise = d_to_the_end ? up : std::min(up, d_map.tallest - d_z + touch);
        const int depth = beams[node].depth;
        const auto range = [&] {
            return std::min(low > 0 ? rise / low : high < 0 ? down / high : 1e4, 1e4) - travelled;
        };
        double reach = range(), done = 0;
        bool alive = true;
        d_map.walk(from, direction, reach, [&](const crossing& met) {
            leg(node, from + direction * done, direction, travelled + done, met.distance - done,
                low, high);
            done = met.distance;
            const double per = 1 / (travelled + done), over = (met.top - d_z) * per;
            const wall& face = d_map.walls[met.wall];
            const double lowest = std::max(low, down * per),
                         highest = std::min({high, up * per, over});
            if (depth < d_limit.depth && dot(direction, face.normal) < 0 &&
                (d_limit.bouncing || lowest <= highest)) {
                const int next = child(node, met.wall);
                if (depth + 1 < d_limit.depth || d_to_the_end)
                    follow(next, from + direction * done,
                           direction - face.normal * (2 * dot(direction, face.normal)),
                           travelled + done, d_limit.bouncing ? low : lowest,
                           d_limit.bouncing ? high : highest, leg);
            }
            if (d_limit.bouncing) return alive = met.top <= d_limit.ceiling;
            low = std::max(low, over);
            reach = range();
            return alive = low <= high && done < reach;
        });
        if (alive)
            leg(node, from + direction * done, direction, travelled + done, reach - done, low,
                high);
    }

    const city& d_map;
    double d_z;
    limits d_limit;
    bool d_to_the_end;
    std::vector<int> d_first;
    std::unordered_map<uint64_t, int> d_deeper;
};

} // namespace gr::csrd::raytrace
