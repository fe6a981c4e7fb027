"""Which designer serves each family."""

from collections.abc import Callable

from csrd.waveforms import analog, chirp, cpm, linear, multicarrier
from csrd.waveforms.catalog import ANALOG
from csrd.waveforms.waveform import Request, Waveform

_LINEAR = ("ASK", "OOK", "PSK", "OQPSK", "QAM", "APSK", "DVBSAPSK", "Mill88QAM", "DQPSK", "DSSS")

DESIGNERS: dict[str, Callable[[Request], Waveform]] = {
    **dict.fromkeys(_LINEAR, linear.design),
    **dict.fromkeys(("FSK", "CPFSK", "GFSK", "MSK", "GMSK"), cpm.design),
    **{member.family: analog.design for member in ANALOG},
    "OFDM": multicarrier.design_ofdm,
    "SCFDMA": multicarrier.design_scfdma,
    "OTFS": multicarrier.design_otfs,
    "TONE": analog.design_tone,
    "RADAR": chirp.design_radar,
    "CSS": chirp.design_css,
}
