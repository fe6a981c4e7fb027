#include "raytrace/fields.h"

#include "kernels/numeric.h"

namespace gr::csrd::raytrace {
namespace {

using kernels::pi;
constexpr complex j{0, 1};

template <class T>
vector3<T> rotated(const vector3<T>& v, vec3 axis, double angle) {
    return v * std::cos(angle) + cross(axis, v) * std::sin(angle) +
           axis * (dot(v, axis) * (1 - std::cos(angle)));
}

// Kouyoumjian and Pathak's F.
complex transition(double x) {
    complex sum = 1, term = 1;
    if (x > 14) {
        for (int k = 1; k <= 6; ++k) sum += term *= j * ((k - 0.5) / x);
        return sum;
    }
    for (int k = 1; std::norm(term) > 1e-20; ++k) sum += (term *= -j * (x / k)) / (2.0 * k + 1);
    const complex tail = std::polar(std::sqrt(pi) / 2, -pi / 4) - std::sqrt(x) * sum;
    return 2.0 * j * std::polar(std::sqrt(x), x) * tail;
}

// One of the four terms, which peaks where `angle` is a multiple of 2 pi n.
complex boundary_term(double angle, double n, double k_distance) {
    double off = std::remainder(angle, 2 * pi * n);
    if (std::abs(off) < 1e-10) off = 1e-10;
    return transition(2 * k_distance * std::pow(std::sin(off / 2), 2)) / std::tan(off / (2 * n));
}

// The angle from face 0 to a direction, through the open air.
double bearing(const wedge& edge, vec3 v) {
    const double angle = std::atan2(dot(v, cross(edge.axis, edge.face)), dot(v, edge.face));
    return angle < (edge.n / 2 - 1) * pi ? angle + 2 * pi : angle;
}

// Each face's reflected field is turned about the edge, from its own direction to the one wanted.
field weighted(const field& incident, vec3 in, vec3 out, wedge edge, double k_distance) {
    const double open = edge.n * pi;
    if (bearing(edge, in * -1.0) > open / 2) // Face 0 is to be the one nearer the source.
        edge = {edge.axis * -1.0, rotated(edge.face, edge.axis, open), edge.n, edge.permittivity};
    const double from = bearing(edge, in * -1.0), to = bearing(edge, out);
    const auto off_face = [&](double angle) {
        const vec3 normal = rotated(cross(edge.axis, edge.face), edge.axis, angle);
        return rotated(reflect(incident, in, normal, edge.permittivity), edge.axis,
                       to + from - pi - 2 * angle);
    };
    const auto term = [&](double angle) { return boundary_term(angle, edge.n, k_distance); };
    const field far =
        open > pi + from ? rotated(incident, edge.axis, to - from - pi) * -1.0 : off_face(open);
    return off_face(0) * (term(pi - to - from) - term(pi + to - from)) +
           far * (term(pi + to + from) - term(pi - to + from));
}

} // namespace

vec3 vertical(vec3 direction) {
    const double level = length(direction.plan());
    if (level < 1e-12) return {1, 0, 0};
    return raised(direction.plan() * (direction.z / level), -level);
}

field reflect(const field& incident, vec3 direction, vec3 normal, complex permittivity) {
    const double cosine = std::abs(dot(direction, normal));
    const complex root = std::sqrt(permittivity - 1.0 + cosine * cosine);
    const vec3 sideways = cross(direction, normal);
    const vec3 across = length(sideways) > 1e-9 ? unit(sideways) : vertical(direction);
    const vec3 out = direction - normal * (2 * dot(direction, normal));
    const complex te = (cosine - root) / (cosine + root);
    const complex tm = (permittivity * cosine - root) / (permittivity * cosine + root);
    return across * (te * dot(incident, across)) +
           cross(across, out) * (tm * dot(incident, cross(across, direction)));
}

field diffract(const field& incident, vec3 in, vec3 out, const wedge& edge, double before,
               double after, double wavenumber) {
    const double sine = length(cross(edge.axis, in)), reduced = before * after / (before + after);
    const double k_distance = wavenumber * reduced * sine * sine, middle = edge.n * pi / 2;
    // The weights fail at grazing incidence, so they are taken from the end farther from grazing.
    // That also makes them reciprocal; where the choice changes, both ends agree by symmetry.
    field sum{};
    if (std::abs(bearing(edge, in * -1.0) - middle) <= std::abs(bearing(edge, out) - middle)) {
        sum = weighted(incident, in, out, edge, k_distance);
    } else {
        for (const vec3 unit_field : {vertical(out), cross(out, vertical(out))}) {
            const field back =
                weighted(unit_field * complex(1), out * -1.0, in * -1.0, edge, k_distance);
            sum = sum +
                  unit_field * (back.x * incident.x + back.y * incident.y + back.z * incident.z);
        }
    }
    return sum *
           -std::polar(1 / (2 * edge.n * sine * std::sqrt(2 * pi * wavenumber * reduced)), -pi / 4);
}

} // namespace gr::csrd::raytrace
