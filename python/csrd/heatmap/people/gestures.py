"""Arm and hand gestures, one after another."""

import math
import random
from collections.abc import Callable

from csrd.heatmap.people.limbs import Arm, ease

GESTURE_S = 2.6
_RISE_S = 0.8

# Each gives the arm at an angle of its cycle.
GESTURES: dict[str, Callable[[float], Arm]] = {
    "wave": lambda a: Arm(0.3, 1.15, 1.35, 1.7 + 0.4 * math.sin(1.6 * a), 0, 0.1),
    "push": lambda a: Arm(0.9 + 0.5 * math.sin(a), 0.25, 0, 1.1 - 0.8 * math.sin(a), -1.3, 0.8),
    "raise": lambda a: Arm(0.5, 2.3 + 0.1 * math.sin(a / 2), 0.9, 0.35, 0, 0),
    "circle": lambda a: Arm(1.2 + 0.35 * math.sin(a), 0.3 + 0.35 * math.cos(a), 0, 0.4, -1.1, 0.2),
}


def arms(seed: int, time_s: float, rest: Arm) -> tuple[Arm, Arm]:
    """The left and the right. Every run of four gestures has each kind once."""
    count, since_s = divmod(time_s, GESTURE_S)
    run, place = divmod(int(count), len(GESTURES))
    name = random.Random(f"{seed} run {run}").sample(list(GESTURES), len(GESTURES))[place]
    rng = random.Random(f"{seed} gesture {int(count)}")
    left, right = rng.choice([(0, 1), (0, 1), (1, 0), (1, 1)])
    target = GESTURES[name](math.tau * rng.uniform(0.7, 1.0) * since_s)
    share = ease(since_s / _RISE_S) * ease((GESTURE_S - since_s) / _RISE_S)
    return rest.towards(target, left * share), rest.towards(target, right * share)
