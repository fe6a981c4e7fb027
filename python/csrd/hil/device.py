"""Opens USRPs, and checks what they really set."""

from typing import Any, NamedTuple

from csrd.errors import InputError

LENGTH_TAG = "packet_len"
# The markers measure a smaller difference as a clock offset.
_MOST_RATE_ERROR = 1e-4


class Tuning(NamedTuple):
    """How to set a device up. With no `lo_offset_hz` the LO lies just outside the sampled band."""

    device: str
    frequency_hz: float
    gain_db: float
    antenna: str | None = None
    lo_offset_hz: float | None = None


def read_back(usrp: Any, rate_hz: float, centre_hz: float | None = None) -> tuple[float, float]:
    """The device's real rate and centre. Refuses values other than those given."""
    if abs((real_hz := usrp.get_samp_rate()) / rate_hz - 1) > _MOST_RATE_ERROR:
        raise InputError(
            f"the device gave {real_hz:.10g} samples a second for {rate_hz:.10g}; "
            f"use --set frame.sample_rate_hz={real_hz:.10g} at both ends"
        )
    tuned_hz = usrp.get_center_freq(0)
    # A device that cannot reach a frequency tunes to its nearest, where it must not transmit.
    if centre_hz is not None and abs(tuned_hz - centre_hz) > 0.02 * rate_hz:
        raise InputError(f"the device tuned to {tuned_hz:.10g} Hz, not {centre_hz:.10g}")
    return real_hz, tuned_hz


def open_usrp(tuning: Tuning, rate_hz: float, channels: int, *, transmit: bool) -> Any:
    """A tuned `uhd.usrp_sink` or `uhd.usrp_source`."""
    from gnuradio import uhd

    if "=" not in tuning.device:
        raise InputError(
            f"--device is '{tuning.device}', but must be like type=b200 or serial=31C9"
        )
    stream = uhd.stream_args(cpu_format="fc32", channels=list(range(channels)))
    lo_offset_hz = 0.625 * rate_hz if tuning.lo_offset_hz is None else tuning.lo_offset_hz
    try:
        usrp = (
            uhd.usrp_sink(tuning.device, stream, LENGTH_TAG)
            if transmit
            else uhd.usrp_source(tuning.device, stream)
        )
        usrp.set_samp_rate(rate_hz)
        for channel in range(channels):
            usrp.set_center_freq(uhd.tune_request(tuning.frequency_hz, lo_offset_hz), channel)
            usrp.set_gain(tuning.gain_db, channel)
            if tuning.antenna:
                usrp.set_antenna(tuning.antenna, channel)
    except (RuntimeError, LookupError, ValueError) as error:
        raise InputError(f"{tuning.device}: {' '.join(str(error).split())}") from None
    read_back(usrp, rate_hz, tuning.frequency_hz)
    return usrp
