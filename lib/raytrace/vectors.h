#pragma once

#include <cmath>
#include <complex>

namespace gr::csrd::raytrace {

struct vec2 {
    double x, y;
    vec2 operator+(vec2 b) const { return {x + b.x, y + b.y}; }
    vec2 operator-(vec2 b) const { return {x - b.x, y - b.y}; }
    vec2 operator*(double k) const { return {x * k, y * k}; }
};

inline double dot(vec2 a, vec2 b) { return a.x * b.x + a.y * b.y; }
inline double cross(vec2 a, vec2 b) { return a.x * b.y - a.y * b.x; }
inline double length(vec2 a) { return std::sqrt(dot(a, a)); }

template <class T>
struct vector3 {
    T x, y, z;
    vector3 operator+(const vector3& b) const { return {x + b.x, y + b.y, z + b.z}; }
    vector3 operator-(const vector3& b) const { return {x - b.x, y - b.y, z - b.z}; }
    template <class K>
    auto operator*(K k) const {
        return vector3<decltype(x * k)>{x * k, y * k, z * k};
    }
    vec2 plan() const { return {x, y}; }
};

using vec3 = vector3<double>;
using field = vector3<std::complex<double>>;

template <class T>
T dot(const vector3<T>& a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
vector3<T> cross(vec3 a, const vector3<T>& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline double length(vec3 a) { return std::sqrt(dot(a, a)); }
inline vec3 unit(vec3 a) { return a * (1 / length(a)); }
inline vec3 raised(vec2 a, double z) { return {a.x, a.y, z}; }

} // namespace gr::csrd::raytrace
