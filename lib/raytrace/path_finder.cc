#include "raytrace/solver.h"
#include "raytrace/view.h"

#include <cstring>
#include <unordered_set>

namespace gr::csrd {
namespace {

using namespace raytrace;

vec3 as_vector(const point3& p) { return {p[0], p[1], p[2]}; }

void check(const trace_settings& s) {
    kernels::within("frequency_hz", s.frequency_hz, 1e5, 1e12);
    kernels::within("order", s.order, 0, 4);
}

// Joins each of one end's beams to the other end, directly and through each wall that it sees.
void meet(const city& map, solver& paths, const std::vector<beam>& beams, int depth,
          const std::vector<beam>& seen) {
    std::vector<float> x, y;
    for (const beam& each : seen) {
        x.push_back(each.image.x);
        y.push_back(each.image.y);
    }
    std::vector<uint8_t> inside(seen.size() + 8);
    for (int node = 0; node < std::ssize(beams); ++node) {
        if (beams[node].depth != depth) continue;
        const wall& face = map.walls[beams[node].wall];
        const vec2 image = beams[node].image, left = face.a - image, right = face.b() - image;
        // The images that lie in the beam's wedge, with a margin for single precision.
        const float lx = left.x, ly = left.y, rx = right.x, ry = right.y;
        const float l0 = cross(left, image) - 1, r0 = cross(right, image) + 1;
        const float *xs = x.data(), *ys = y.data();
        uint8_t* flags = inside.data();
        for (size_t i = 0, count = seen.size(); i < count; ++i)
            flags[i] = (lx * ys[i] - ly * xs[i] >= l0) & (rx * ys[i] - ry * xs[i] <= r0);
        for (const uint8_t* at = flags + 1;
             (at = static_cast<const uint8_t*>(std::memchr(at, 1, flags + inside.size() - at)));
             ++at)
            paths.reflections(beams, node, seen[at - flags].wall);
    }
}

} // namespace

path_finder::path_finder(const map_tile& tile) : d_city(std::make_shared<city>(tile)) {}

double path_finder::height_at(double x, double y) const { return d_city->height_at({x, y}); }

std::vector<ray_path> path_finder::trace(const point3& tx, const point3& rx,
                                         const trace_settings& s) const {
    check(s);
    // Few rays from the lower end pass over roofs, so the deep search starts there.
    const bool swapped = std::tie(rx[2], rx[0], rx[1]) < std::tie(tx[2], tx[0], tx[1]);
    const vec3 low = as_vector(swapped ? rx : tx), high = as_vector(swapped ? tx : rx);
    const city& map = *d_city;
    solver found(map, s);
    found.join(low, high);

    // A bounce only lowers a path, so its first and last walls are among those in plain view.
    const view from_low(map, low, high.z), from_high(map, high, high.z);
    const std::vector<beam>&near = from_low.beams, &far = from_high.beams;
    for (int node = 0; node < (s.order >= 1 ? std::ssize(near) : 1); ++node)
        found.reflections(near, node, -1);
    if (s.order >= 2) meet(map, found, near, 1, far);
    for (int walls = 3; walls <= s.order; ++walls) {
        fan::limits limits{walls - 1, low.z, high.z, walls < s.order};
        if (!limits.bouncing) limits.chosen = from_low.meets_tall_wall;
        meet(map, found, fan(map, low, limits).beams, walls - 1, far);
    }

    if (s.diffraction) {
        std::vector<uint8_t> seen(map.walls.size()); // One bit for each end.
        for (const beam& each : std::span(near).subspan(1)) seen[each.wall] |= 1;
        for (const beam& each : std::span(far).subspan(1)) seen[each.wall] |= 2;
        for (int w = 0; w < std::ssize(map.walls); ++w) {
            if ((seen[w] | seen[map.walls[w].next]) == 3) found.corner(w);
            if (seen[w]) found.roof_edge(w);
        }
        // The far edge of a roof under the direct line faces neither end.
        const double span = length((high - low).plan());
        if (span > touch)
            map.walk(low.plan(), (high - low).plan() * (1 / span), span, [&](const crossing& met) {
                if (!seen[met.wall]) found.roof_edge(met.wall);
                return true;
            });
        found.rooftops();
    }

    for (ray_path& path : found.paths) {
        if (!swapped) break;
        std::swap(path.departure, path.arrival);
        std::ranges::reverse(path.interactions);
        std::ranges::reverse(path.points);
    }
    std::ranges::stable_sort(found.paths, std::greater(),
                             [](const ray_path& p) { return std::norm(p.gain); });
    return std::move(found.paths);
}

std::vector<float> path_finder::coverage(const point3& tx, double height, int columns, int rows,
                                         const trace_settings& s) const {
    check(s);
    const city& map = *d_city;
    const auto& [west, south, east, north] = map.tile.bounds;
    const vec2 low{west, south}, size{(east - west) / columns, (north - south) / rows};
    const auto middle = [&](int cell) {
        return raised(low + vec2{(cell % columns + 0.5) * size.x, (cell / columns + 0.5) * size.y},
                      height);
    };
    const vec3 source = as_vector(tx);

    // Each cell that a ray reaches at the right height is solved once for the ray's walls.
    std::unordered_set<uint64_t> reached;
    const double step = std::min(size.x, size.y) / 2, drop = height - source.z;
    const fan::limits limits{s.order, std::min(height, source.z), std::max(height, source.z)};
    const fan search(
        map, source, limits,
        [&](int node, vec2 from, vec2 direction, double travelled, double span, double least,
            double most) {
            for (double d = 0; node > 0 && d < span + step; d += step) {
                const vec2 at = from + direction * std::min(d, span) - low;
                const double i = std::floor(at.x / size.x), j = std::floor(at.y / size.y);
                if (i < 0 || j < 0 || i >= columns || j >= rows) break;
                const double slack = step * (std::abs(least) + std::abs(most));
                if (drop >= least * (travelled + d) - slack &&
                    drop <= most * (travelled + d) + slack)
                    reached.insert(uint64_t(j * columns + i) << 32 | node);
            }
        },
        true);
    std::vector<uint64_t> sorted(reached.begin(), reached.end());
    std::ranges::sort(sorted);

    solver found(map, s);
    std::vector<float> gains(size_t(columns) * rows, NAN);
    auto next = sorted.begin();
    for (int cell = 0; cell < columns * rows; ++cell) {
        const auto first = next;
        while (next != sorted.end() && int(*next >> 32) == cell) ++next;
        vec3 target = middle(cell);
        if (map.is_indoors(target)) continue;
        if (length(target - source) < 1) target.x = source.x + 1;
        found.join(source, target);
        found.reflections(search.beams, 0, -1);
        for (auto each = first; each != next; ++each)
            found.reflections(search.beams, uint32_t(*each), -1);
        found.rooftops();
        double power = 0;
        for (const ray_path& path : found.paths) power += std::norm(path.gain);
        gains[cell] = kernels::decibels(power);
    }
    return gains;
}

} // namespace gr::csrd
