"""A software radio for the real gr-uhd blocks: `type=loopback,air=FILE`, with two channels.

Devices that name the same air hear each other and themselves, on the wall clock. In one process,
equal arguments give the same device. Optional arguments:

- `clock_ppm`, `carrier_ppm`: errors of the sample clock and of the LO. `rx_clock_ppm` and
  `rx_carrier_ppm` add to the receiving side alone.
- `delay` (samples), `loss_db`, `noise_db` (relative to full scale, default -60): on receiving.
- `rate_step`, `freq_step`: the device sets only multiples of these.
- `late=K`, `underflow=K`: its Kth burst, from 1, is refused, or gets a gap in its middle.
- `overflow=N`: a gap is lost after N samples. A gap is `gap` samples, by default 25.

Sending a sample beyond full scale creates `FILE.clipped`. Gain changes nothing, and there is no
anti-alias filter: a signal partly outside the receiver's band wraps round.
"""

import fcntl
import hashlib
import os
import shlex
import subprocess
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "loopback"
CACHE = SOURCES.parents[1] / "build" / "loopback"


def _pkg_config(*options: str) -> list[str]:
    return shlex.split(subprocess.check_output(["pkg-config", *options, "uhd"], text=True))


def module_path() -> Path:
    """Compile the device if need be, and return the value for `UHD_MODULE_PATH`."""
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        *["-std=c++17", "-O3", "-fcx-limited-range", "-shared", "-fPIC", "-pthread"],
        *["-Wall", "-Wextra", "-Werror"],
        # UHD's own headers are not held to these warnings.
        *["-isystem" + flag[2:] for flag in _pkg_config("--cflags-only-I")],
        str(SOURCES / "device.cc"),
        *_pkg_config("--libs-only-L"),
        "-luhd",
    ]
    digest = hashlib.sha256(repr([command, _pkg_config("--modversion")]).encode())
    for source in sorted(SOURCES.iterdir()):
        digest.update(source.read_bytes())
    module = CACHE / f"{digest.hexdigest()[:16]}.so"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not module.exists():
            partial = module.with_suffix(".partial")
            subprocess.run([*command, "-o", partial], check=True)
            partial.rename(module)
    return module
