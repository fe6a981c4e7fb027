"""Which designer serves each family."""

from collections.abc import Callable

from csrd.waveforms import cpm, linear
from csrd.waveforms.waveform import Request, Waveform

DESIGNERS: dict[str, Callable[[Request], Waveform]] = {
    **dict.fromkeys(("ASK", "OOK", "PSK", "QAM"), linear.design),
    **dict.fromkeys(("FSK", "CPFSK", "GFSK", "MSK", "GMSK"), cpm.design),
}
