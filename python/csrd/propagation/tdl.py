"""The tapped delay lines of 3GPP TR 38.901, Tables 7.7.2-1 to 7.7.2-5."""

from typing import NamedTuple


class TdlProfile(NamedTuple):
    """A power delay profile, with its paths in order of delay rather than the table's."""

    delays: tuple[float, ...]
    """In units of the RMS delay spread. The first is 0; two of TDL-E's are equal."""
    gains_db: tuple[float, ...]
    """Mean powers, not normalised. The first holds the direct and scattered parts together."""
    k_factor: float
    """The first path's direct over scattered power, as a ratio."""


PROFILES: dict[str, TdlProfile] = {
    "tdl-a": TdlProfile(
        delays=(
            0.0, 0.3819, 0.4025, 0.461, 0.5375, 0.575, 0.5868, 0.6708, 0.7618, 1.5375, 1.8978,
            2.1718, 2.2242, 2.4942, 2.5119, 3.0582, 4.081, 4.4579, 4.5695, 4.7966, 5.0066,
            5.3043, 9.6586,
        ),
        gains_db=(
            -13.4, 0.0, -2.2, -6.0, -8.2, -10.5, -4.0, -9.9, -7.5, -15.9, -6.6, -12.4, -16.7,
            -15.2, -10.8, -11.3, -12.7, -16.2, -18.3, -18.9, -16.6, -19.9, -29.7,
        ),
        k_factor=0.0,
    ),
    "tdl-b": TdlProfile(
        delays=(
            0.0, 0.1072, 0.2095, 0.2155, 0.287, 0.2986, 0.3681, 0.3697, 0.3752, 0.5055, 0.5283,
            0.57, 1.1021, 1.2756, 1.5474, 1.7842, 2.0169, 2.8294, 3.0219, 3.6187, 4.1067, 4.279,
            4.7834,
        ),
        gains_db=(
            0.0, -2.2, -3.2, -4.0, -9.8, -1.2, -7.6, -3.0, -3.4, -5.2, -9.0, -8.9, -4.8, -5.7,
            -7.5, -1.9, -7.6, -12.2, -9.8, -11.4, -14.9, -9.2, -11.3,
        ),
        k_factor=0.0,
    ),
    "tdl-c": TdlProfile(
        delays=(
            0.0, 0.2099, 0.2176, 0.2219, 0.2329, 0.6366, 0.6448, 0.656, 0.6584, 0.7935, 0.8213,
            0.9336, 1.2285, 1.3083, 2.1704, 2.7105, 4.2589, 4.6003, 5.4902, 5.6077, 6.3065,
            6.6374, 7.0427, 8.6523,
        ),
        gains_db=(
            -4.4, -1.2, -2.5, -3.5, -5.2, 0.0, -2.2, -3.9, -7.4, -7.1, -10.7, -11.1, -5.1, -6.8,
            -8.7, -13.2, -13.9, -13.9, -15.8, -17.1, -16.0, -15.7, -21.6, -22.8,
        ),
        k_factor=0.0,
    ),
    # The first path is -0.2 dB direct plus -13.5 dB scattered.
    "tdl-d": TdlProfile(
        delays=(
            0.0, 0.035, 0.612, 1.363, 1.405, 1.775, 1.804, 2.596, 4.042, 7.937, 9.424, 9.708,
            12.525,
        ),
        gains_db=(
            -0.0015, -18.8, -21.0, -22.8, -17.9, -22.9, -20.1, -21.9, -27.8, -23.6, -24.8,
            -30.0, -27.7,
        ),
        k_factor=10 ** (13.3 / 10),
    ),
    # The first path is -0.03 dB direct plus -22.03 dB scattered.
    "tdl-e": TdlProfile(
        delays=(
            0.0, 0.5133, 0.544, 0.544, 0.563, 0.7112, 1.9092, 1.9293, 1.9589, 2.6426, 3.7136,
            5.4524, 12.0034, 20.6519,
        ),
        gains_db=(
            -0.0027, -15.8, -18.1, -22.9, -19.8, -22.4, -18.6, -20.8, -22.6, -22.3, -25.6,
            -20.2, -29.8, -29.2,
        ),
        k_factor=10 ** (22.0 / 10),
    ),
}  # fmt: skip
