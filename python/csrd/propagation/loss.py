"""Path loss."""

import math

SPEED_OF_LIGHT = 299_792_458.0


def free_space_loss_db(distance_m: float, frequency_hz: float) -> float:
    """Friis's loss between isotropic antennas."""
    return 20 * math.log10(4 * math.pi * distance_m * frequency_hz / SPEED_OF_LIGHT)
