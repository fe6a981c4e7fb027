"""Loss to gases, fog and rain over a horizontal path in uniform weather.

The models are those of ITU-R P.676-12, P.840-7 and P.838-3. Each raises `ValueError` unless the
frequency is above 0 and at most 1000 GHz.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_ZERO_CELSIUS_K = 273.15

# P.676 Table 1: the centre in GHz, then a1 to a6.
_OXYGEN_LINES = (
    (50.474214, 0.975, 9.651, 6.69, 0.0, 2.566, 6.85),
    (50.987745, 2.529, 8.653, 7.17, 0.0, 2.246, 6.8),
    (51.50336, 6.193, 7.709, 7.64, 0.0, 1.947, 6.729),
    (52.021429, 14.32, 6.819, 8.11, 0.0, 1.667, 6.64),
    (52.542418, 31.24, 5.983, 8.58, 0.0, 1.388, 6.526),
    (53.066934, 64.29, 5.201, 9.06, 0.0, 1.349, 6.206),
    (53.595775, 124.6, 4.474, 9.55, 0.0, 2.227, 5.085),
    (54.130025, 227.3, 3.8, 9.96, 0.0, 3.17, 3.75),
    (54.67118, 389.7, 3.182, 10.37, 0.0, 3.558, 2.654),
    (55.221384, 627.1, 2.618, 10.89, 0.0, 2.56, 2.952),
    (55.783815, 945.3, 2.109, 11.34, 0.0, -1.172, 6.135),
    (56.264774, 543.4, 0.014, 17.03, 0.0, 3.525, -0.978),
    (56.363399, 1331.8, 1.654, 11.89, 0.0, -2.378, 6.547),
    (56.968211, 1746.6, 1.255, 12.23, 0.0, -3.545, 6.451),
    (57.612486, 2120.1, 0.91, 12.62, 0.0, -5.416, 6.056),
    (58.323877, 2363.7, 0.621, 12.95, 0.0, -1.932, 0.436),
    (58.446588, 1442.1, 0.083, 14.91, 0.0, 6.768, -1.273),
    (59.164204, 2379.9, 0.387, 13.53, 0.0, -6.561, 2.309),
    (59.590983, 2090.7, 0.207, 14.08, 0.0, 6.957, -0.776),
    (60.306056, 2103.4, 0.207, 14.15, 0.0, -6.395, 0.699),
    (60.434778, 2438.0, 0.386, 13.39, 0.0, 6.342, -2.825),
    (61.150562, 2479.5, 0.621, 12.92, 0.0, 1.014, -0.584),
    (61.800158, 2275.9, 0.91, 12.63, 0.0, 5.014, -6.619),
    (62.41122, 1915.4, 1.255, 12.17, 0.0, 3.029, -6.759),
    (62.486253, 1503.0, 0.083, 15.13, 0.0, -4.499, 0.844),
    (62.997984, 1490.2, 1.654, 11.74, 0.0, 1.856, -6.675),
    (63.568526, 1078.0, 2.108, 11.34, 0.0, 0.658, -6.139),
    (64.127775, 728.7, 2.617, 10.88, 0.0, -3.036, -2.895),
    (64.67891, 461.3, 3.181, 10.38, 0.0, -3.968, -2.59),
    (65.224078, 274.0, 3.8, 9.96, 0.0, -3.528, -3.68),
    (65.764779, 153.0, 4.473, 9.55, 0.0, -2.548, -5.002),
    (66.302096, 80.4, 5.2, 9.06, 0.0, -1.66, -6.091),
    (66.836834, 39.8, 5.982, 8.58, 0.0, -1.68, -6.393),
    (67.369601, 18.56, 6.818, 8.11, 0.0, -1.956, -6.475),
    (67.900868, 8.172, 7.708, 7.64, 0.0, -2.216, -6.545),
    (68.431006, 3.397, 8.652, 7.17, 0.0, -2.492, -6.6),
    (68.960312, 1.334, 9.65, 6.69, 0.0, -2.773, -6.65),
    (118.750334, 940.3, 0.01, 16.64, 0.0, -0.439, 0.079),
    (368.498246, 67.4, 0.048, 16.4, 0.0, 0.0, 0.0),
    (424.76302, 637.7, 0.044, 16.4, 0.0, 0.0, 0.0),
    (487.249273, 237.4, 0.049, 16.0, 0.0, 0.0, 0.0),
    (715.392902, 98.1, 0.145, 16.0, 0.0, 0.0, 0.0),
    (773.83949, 572.3, 0.141, 16.2, 0.0, 0.0, 0.0),
    (834.145546, 183.1, 0.145, 14.7, 0.0, 0.0, 0.0),
)

# P.676 Table 2: the centre in GHz, then b1 to b6.
_VAPOUR_LINES = (
    (22.23508, 0.1079, 2.144, 26.38, 0.76, 5.087, 1.0),
    (67.80396, 0.0011, 8.732, 28.58, 0.69, 4.93, 0.82),
    (119.99594, 0.0007, 8.353, 29.48, 0.7, 4.78, 0.79),
    (183.310087, 2.273, 0.668, 29.06, 0.77, 5.022, 0.85),
    (321.22563, 0.047, 6.179, 24.04, 0.67, 4.398, 0.54),
    (325.152888, 1.514, 1.541, 28.23, 0.64, 4.893, 0.74),
    (336.227764, 0.001, 9.825, 26.93, 0.69, 4.74, 0.61),
    (380.197353, 11.67, 1.048, 28.11, 0.54, 5.063, 0.89),
    (390.134508, 0.0045, 7.347, 21.52, 0.63, 4.81, 0.55),
    (437.346667, 0.0632, 5.048, 18.45, 0.6, 4.23, 0.48),
    (439.150807, 0.9098, 3.595, 20.07, 0.63, 4.483, 0.52),
    (443.018343, 0.192, 5.048, 15.55, 0.6, 5.083, 0.5),
    (448.001085, 10.41, 1.405, 25.64, 0.66, 5.028, 0.67),
    (470.888999, 0.3254, 3.597, 21.34, 0.66, 4.506, 0.65),
    (474.689092, 1.26, 2.379, 23.2, 0.65, 4.804, 0.64),
    (488.490108, 0.2529, 2.852, 25.86, 0.69, 5.201, 0.72),
    (503.568532, 0.0372, 6.731, 16.12, 0.61, 3.98, 0.43),
    (504.482692, 0.0124, 6.731, 16.12, 0.61, 4.01, 0.45),
    (547.67644, 0.9785, 0.158, 26.0, 0.7, 4.5, 1.0),
    (552.02096, 0.184, 0.158, 26.0, 0.7, 4.5, 1.0),
    (556.935985, 497.0, 0.159, 30.86, 0.69, 4.552, 1.0),
    (620.700807, 5.015, 2.391, 24.38, 0.71, 4.856, 0.68),
    (645.766085, 0.0067, 8.633, 18.0, 0.6, 4.0, 0.5),
    (658.00528, 0.2732, 7.816, 32.1, 0.69, 4.14, 1.0),
    (752.033113, 243.4, 0.396, 30.86, 0.68, 4.352, 0.84),
    (841.051732, 0.0134, 8.177, 15.9, 0.33, 5.76, 0.45),
    (859.965698, 0.1325, 8.055, 30.6, 0.68, 4.09, 0.84),
    (899.303175, 0.0547, 7.914, 29.85, 0.68, 4.53, 0.9),
    (902.611085, 0.0386, 8.429, 28.65, 0.7, 5.1, 0.95),
    (906.205957, 0.1836, 5.11, 24.08, 0.7, 4.7, 0.53),
    (916.171582, 8.4, 1.441, 26.73, 0.7, 5.15, 0.78),
    (923.112692, 0.0079, 10.293, 29.0, 0.7, 5.0, 0.8),
    (970.315022, 9.009, 1.919, 25.5, 0.64, 4.94, 0.67),
    (987.926764, 134.6, 0.257, 29.85, 0.68, 4.55, 0.9),
    (1780.0, 17506.0, 0.952, 196.3, 2.0, 24.15, 5.0),
)


class _RainFit(NamedTuple):
    """A straight line plus Gaussians (height, centre, width) in log10 of the frequency in GHz."""

    slope: float
    intercept: float
    gaussians: tuple[tuple[float, float, float], ...]

    def at(self, log_ghz: float) -> float:
        total = self.slope * log_ghz + self.intercept
        for height, centre, width in self.gaussians:
            total += height * math.exp(-(((log_ghz - centre) / width) ** 2))
        return total


# P.838 Tables 1 to 4.
_LOG_K_HORIZONTAL = _RainFit(
    -0.18961,
    0.71147,
    (
        (-5.3398, -0.10008, 1.13098),
        (-0.35351, 1.2697, 0.454),
        (-0.23789, 0.86036, 0.15354),
        (-0.94158, 0.64552, 0.16817),
    ),
)
_LOG_K_VERTICAL = _RainFit(
    -0.16398,
    0.63297,
    (
        (-3.80595, 0.56934, 0.81061),
        (-3.44965, -0.22911, 0.51059),
        (-0.39902, 0.73042, 0.11899),
        (0.50167, 1.07319, 0.27195),
    ),
)
_ALPHA_HORIZONTAL = _RainFit(
    0.67849,
    -1.95537,
    (
        (-0.14318, 1.82442, -0.55187),
        (0.29591, 0.77564, 0.19822),
        (0.32177, 0.63773, 0.13164),
        (-5.3761, -0.9623, 1.47828),
        (16.1721, -3.2998, 3.4399),
    ),
)
_ALPHA_VERTICAL = _RainFit(
    -0.053739,
    0.83433,
    (
        (-0.07771, 2.3384, -0.76284),
        (0.56727, 0.95545, 0.54039),
        (-0.20238, 1.1452, 0.26809),
        (-48.2991, 0.791669, 0.116226),
        (48.5833, 0.791459, 0.116479),
    ),
)


def gas_loss_db(
    distance_m: float,
    frequency_hz: float,
    temperature_c: float,
    pressure_hpa: float,
    vapour_g_m3: float,
) -> float:
    """Absorption by oxygen and water vapour, line by line (P.676 Annex 1).

    `pressure_hpa` is that of the dry air alone. Below 1 GHz the same equations are used: the loss
    there is oxygen's Debye spectrum, which they include, and it falls smoothly to zero.
    """
    ghz = _checked_ghz(frequency_hz)
    kelvin = _checked_kelvin(temperature_c)
    _require_non_negative(distance_m=distance_m, pressure_hpa=pressure_hpa, vapour_g_m3=vapour_g_m3)
    theta = 300 / kelvin
    vapour_hpa = vapour_g_m3 * kelvin / 216.7

    weights, squared_poles = _resonances(theta, pressure_hpa, vapour_hpa)
    lines = np.dot(weights, np.reciprocal(squared_poles - ghz * ghz)).imag

    debye_width = 5.6e-4 * (pressure_hpa + vapour_hpa) * theta**0.8
    debye = 6.14e-5 * debye_width / (debye_width**2 + ghz**2)
    nitrogen = 1.4e-12 * pressure_hpa * theta**1.5 / (1 + 1.9e-5 * ghz**1.5)
    continuum = pressure_hpa * theta**2 * (debye + nitrogen)
    return float(0.182 * ghz**2 * (lines + continuum) * distance_m / 1000)


def fog_loss_db(
    distance_m: float, frequency_hz: float, temperature_c: float, water_g_m3: float
) -> float:
    """Absorption by droplets of liquid water (P.840).

    The model assumes droplets far smaller than the wavelength, so it holds below 1 GHz too.
    """
    ghz = _checked_ghz(frequency_hz)
    cooling = 300 / _checked_kelvin(temperature_c) - 1
    _require_non_negative(distance_m=distance_m, water_g_m3=water_g_m3)

    # Water's permittivity steps down twice, at two Debye relaxations.
    static = 77.66 + 103.3 * cooling
    middle = 0.0671 * static
    limit = 3.52
    relaxation_ghz = 20.2 - 146 * cooling + 316 * cooling**2
    permittivity = (
        limit
        + (static - middle) / complex(1, -ghz / relaxation_ghz)
        + (middle - limit) / complex(1, -ghz / (39.8 * relaxation_ghz))
    )
    db_per_km = 0.819 * ghz * water_g_m3 * permittivity.imag / abs(permittivity + 2) ** 2
    return float(db_per_km * distance_m / 1000)


def rain_loss_db(
    distance_m: float, frequency_hz: float, rate_mm_h: float, tilt_deg: float = 90
) -> float:
    """Loss to rain that falls at one rate along the whole path (P.838).

    `tilt_deg` is 0 for horizontal polarisation, 90 for vertical and 45 for circular. The curves are
    fitted from 1 GHz up; below that, the loss at 1 GHz is scaled by the square of the frequency, as
    absorption by small drops is.
    """
    ghz = _checked_ghz(frequency_hz)
    _require_non_negative(distance_m=distance_m, rate_mm_h=rate_mm_h)
    log_ghz = math.log10(max(ghz, 1))

    horizontal_share = math.cos(math.radians(tilt_deg)) ** 2
    k_horizontal = horizontal_share * 10 ** _LOG_K_HORIZONTAL.at(log_ghz)
    k_vertical = (1 - horizontal_share) * 10 ** _LOG_K_VERTICAL.at(log_ghz)
    k = k_horizontal + k_vertical
    alpha = (
        k_horizontal * _ALPHA_HORIZONTAL.at(log_ghz) + k_vertical * _ALPHA_VERTICAL.at(log_ghz)
    ) / k
    return float(k * rate_mm_h**alpha * min(ghz, 1) ** 2 * distance_m / 1000)


@cache
def _line_columns() -> tuple[tuple[NDArray[np.float64], ...], ...]:
    return tuple(tuple(np.array(table).T.copy()) for table in (_OXYGEN_LINES, _VAPOUR_LINES))


# Many links share one weather, and this is most of the cost.
@lru_cache(maxsize=16)
def _resonances(
    theta: float, dry_hpa: float, vapour_hpa: float
) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """Each line's weight and squared pole.

    P.676's strength times line shape equals f Im(weight / (pole² - f²)), with the pole at
    centre - j width. That leaves little to compute for each frequency f.
    """
    (oxygen_ghz, a1, a2, a3, a4, a5, a6), (vapour_ghz, b1, b2, b3, b4, b5, b6) = _line_columns()

    oxygen_strength = 1e-7 * dry_hpa * theta**3 * a1 * np.exp(a2 * (1 - theta))
    width = 1e-4 * a3 * (dry_hpa * theta ** (0.8 - a4) + 1.1 * vapour_hpa * theta)
    oxygen_width = np.hypot(width, 1.5e-3)  # Zeeman splitting.
    mixing = 1e-4 * (dry_hpa + vapour_hpa) * theta**0.8 * (a5 + a6 * theta)

    vapour_strength = 0.1 * vapour_hpa * theta**3.5 * b1 * np.exp(b2 * (1 - theta))
    width = 1e-4 * b3 * (dry_hpa * theta**b4 + vapour_hpa * b5 * theta**b6)
    doppler_squared = 2.1316e-12 / theta * vapour_ghz**2
    vapour_width = 0.535 * width + np.sqrt(0.217 * width**2 + doppler_squared)

    centres = np.concatenate((oxygen_ghz, vapour_ghz))
    poles = centres - 1j * np.concatenate((oxygen_width, vapour_width))
    strengths = np.concatenate((oxygen_strength * (1 - 1j * mixing), vapour_strength))
    return 2 / centres * strengths * poles, poles * poles


def _checked_ghz(frequency_hz: float) -> float:
    ghz = frequency_hz / 1e9
    if not 0 < ghz <= 1000:
        raise ValueError(
            f"atmospheric loss needs a frequency above 0 and up to 1000 GHz, not {ghz:g} GHz"
        )
    return ghz


def _checked_kelvin(temperature_c: float) -> float:
    if not temperature_c > -_ZERO_CELSIUS_K:
        raise ValueError(f"temperature_c must be above absolute zero, not {temperature_c:g}")
    return temperature_c + _ZERO_CELSIUS_K


def _require_non_negative(**quantities: float) -> None:
    for name, value in quantities.items():
        if not value >= 0:
            raise ValueError(f"{name} must be 0 or more, not {value:g}")
