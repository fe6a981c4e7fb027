"""The `waveforms` section of a config."""

from csrd.draws import Draw, Section, among, real, section, share, whole


class LinearConfig(Section):
    """Pulse and mapping of the single-carrier linear families."""

    rolloff: Draw[float] = real([0.05, 1], 0, 1, "Of the root-raised-cosine pulse.")
    span: Draw[int] = whole({"choice": [4, 6, 8, 10, 12, 14, 16]}, 2, 128, "In symbols.")
    differential_share: float = share(0.5, "Of PSK emitters.")


class CpmConfig(Section):
    """FSK and continuous-phase families."""

    fsk_spacing: Draw[float] = real([1, 2], 0.25, 16, "Between FSK tones, in symbol rates.")
    cpfsk_index: Draw[float] = real([0.5, 1], 0.1, 8, "Modulation index of CPFSK.")
    gfsk_index: Draw[float] = real(1, 0.1, 8, "Modulation index of GFSK.")
    bt: Draw[float] = real([0.2, 0.5], 0.15, 2, "Of the Gaussian filter in GFSK and GMSK.")
    pulse_symbols: Draw[int] = whole([4, 10], 3, 32, "Length of the Gaussian pulse.")
    precoded_share: float = share(0.5, "Of MSK emitters, precoded for coherent detection.")


class WaveformsConfig(Section):
    """Parameters of each modulation family."""

    symbol_rate_hz: Draw[float] = real([30e3, 50e3], 1, 1e9, "Of single-carrier emitters.")
    symbols: Draw[int] = whole([500, 2000], 8, 10_000_000, "In a digital burst.")
    gray_share: float = share(0.5, "Of digital emitters; the rest map bits in binary order.")
    ostbc_rate: Draw[float] = among([0.5, 0.75], [0.5, 0.75], "On three and four antennas.")
    linear: LinearConfig = section("ASK, OOK, PSK and QAM.")
    cpm: CpmConfig = section("FSK, CPFSK, GFSK, MSK and GMSK.")
