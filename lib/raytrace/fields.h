// What each kind of interaction does to the electric field.
#pragma once

#include "raytrace/vectors.h"

namespace gr::csrd::raytrace {

using complex = std::complex<double>;

/// The field of a vertically polarised antenna towards a unit direction.
vec3 vertical(vec3 direction);

/// Fresnel reflection from a half-space.
field reflect(const field& incident, vec3 direction, vec3 normal, complex permittivity);

/// Face 0 lies along `face` from the edge. Turning about `axis` from there sweeps the open air, up
/// to the other face at n pi.
struct wedge {
    vec3 axis, face;
    double n;
    complex permittivity;
};

/// The uniform theory of diffraction, with its terms weighted by the faces' reflection
/// coefficients. Spreading is included, relative to a free path of length `before + after`.
field diffract(const field& incident, vec3 in, vec3 out, const wedge& edge, double before,
               double after, double wavenumber);

} // namespace gr::csrd::raytrace
