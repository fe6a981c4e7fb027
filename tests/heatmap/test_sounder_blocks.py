"""The sounder's flowgraph, and the bulk responses that must agree with it."""

import numpy as np
import pytest
from gnuradio import blocks, csrd, gr
from gnuradio.filter import fir_filter_ccc
from scipy.spatial.transform import Rotation

from csrd.errors import InputError
from csrd.heatmap.simulation.channel import Sounder, board_layout, raised_cosine
from csrd.heatmap.simulation.paths import Paths
from graphs import burst_tags, db, noise, power, run, tag

LIGHT_M_S = 299_792_458
WAVELENGTH_M = LIGHT_M_S / 28.5e9
RATE_HZ = 4e9
TAP_M = LIGHT_M_S / RATE_HZ
PERIOD = 4094
BOARDS_M = board_layout((1, 4), 8, WAVELENGTH_M / 2)
# The array's corners, both sides of a joint between boards, and the middle of a board.
ELEMENTS = [0, 56, 199, 255, 71, 128, 91]
BARE_CHIPS = {"taps_per_chip": 1, "roll_off": 0}
# The channel's filter is this late, which leaves room for the front of its interpolator.
LEAD_TAPS = 24


def sound(samples, *chain, chunk=1 << 20):
    """Runs so many samples of the chain's first block through the rest."""
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(chain[0], blocks.head(gr.sizeof_gr_complex, samples), *chain[1:], sink)
    graph.run(chunk)
    return np.array(sink.data(), np.complex64)


def measure(delays_taps, gains, power_dbm, first_tap=0, taps=160):
    """The flowgraph's second response, by when the channel's filter has filled."""
    lag = np.arange(delays_taps.max() + 2 * LEAD_TAPS)[:, None] - LEAD_TAPS - delays_taps
    window = np.cos(np.pi / 2 * np.clip(lag / LEAD_TAPS, -1, 1)) ** 4
    return sound(
        2 * PERIOD,
        csrd.pn_source(power_dbm=power_dbm),
        fir_filter_ccc(1, np.sinc(lag) * window @ gains),
        csrd.pn_correlator(first_tap=first_tap + LEAD_TAPS, taps=taps),
    )[taps:]


@pytest.mark.parametrize("chips", [3, 31, 2047])
def test_the_autocorrelation_is_the_length_at_the_peak_and_minus_one_elsewhere(chips):
    settings = BARE_CHIPS | {"chips": chips}
    expected = np.r_[chips, -np.ones(chips - 1)]
    sent = sound(chips, csrd.pn_source(**settings))
    assert np.allclose(sent**2, 1)
    assert np.allclose([sent @ np.roll(sent, lag) for lag in range(chips)], expected, atol=1e-3)
    response = run(csrd.pn_correlator(taps=chips, **settings), sent).samples
    assert np.allclose(response * chips, expected, atol=1e-3)


@pytest.mark.parametrize(("taps_per_chip", "roll_off"), [(2, 0.25), (2, 1), (3, 0), (5, 0.5)])
def test_the_source_repeats_at_its_power_within_its_band(taps_per_chip, roll_off):
    source = csrd.pn_source(power_dbm=13, taps_per_chip=taps_per_chip, roll_off=roll_off)
    periods = sound(5 * 2047 * taps_per_chip, source).reshape(5, -1)
    assert np.all(periods == periods[0])
    assert db(power(periods)) == pytest.approx(13, abs=1e-4)
    outside = np.abs(np.fft.fftfreq(periods.shape[1], 1 / taps_per_chip)) > (1 + roll_off) / 2
    assert power(np.fft.fft(periods[0], norm="ortho") * outside) < 1e-10


@pytest.mark.parametrize("delay_taps", [40, 40.37])
def test_a_path_gives_a_raised_cosine_of_its_gain(delay_taps):
    gain = 0.01 * np.exp(2j)
    response = measure(np.array([delay_taps]), np.array([gain]), 20, first_tap=7, taps=90)
    pulse = raised_cosine((7 + np.arange(90) - delay_taps) / 2)
    assert np.allclose(response / (10 * gain), pulse + (pulse - 1) / 2047, atol=2e-5)


def test_the_gate_wraps_round_the_period():
    data = noise(PERIOD)
    whole = run(csrd.pn_correlator(taps=PERIOD), data).samples
    wrapped = run(csrd.pn_correlator(first_tap=PERIOD - 5, taps=12), data).samples
    assert np.array_equal(wrapped, np.r_[whole[-5:], whole[:7]])


def test_a_period_may_be_far_longer_than_a_buffer():
    chips = 2**16 - 1
    chain = csrd.pn_source(chips=chips), csrd.pn_correlator(chips=chips, taps=2 * chips)
    responses = sound(4 * chips, *chain).reshape(2, -1)
    assert np.allclose(responses[:, ::2], np.r_[1, np.full(chips - 1, -1 / chips)], atol=1e-6)


def test_the_processing_gain_is_33_db():
    """At one sample a chip, the input's noise fills just the chip rate."""
    sent = sound(40 * 2047, csrd.pn_source(**BARE_CHIPS))
    chain = [csrd.thermal_noise(power_dbm=0), csrd.pn_correlator(taps=2047, **BARE_CHIPS)]
    responses = run(chain, sent).samples.reshape(40, -1)
    assert db(power(responses[:, 0]) / power(responses[:, 1:])) == pytest.approx(33.1, abs=0.1)


@pytest.mark.parametrize("chunk", [1, 37])
def test_any_chunking_gives_the_same_samples_and_tags(chunk):
    assert np.array_equal(
        sound(200, csrd.pn_source(chips=31), chunk=chunk), sound(200, csrd.pn_source(chips=31))
    )
    data = noise(3 * 62 + 20)
    tags = [*burst_tags([70, 136], [{"seed": 1}]), tag(61, "last", 1), tag(62, "first", 2)]
    whole, cut = (
        run(csrd.pn_correlator(chips=31, first_tap=3, taps=50), data, tags, size)
        for size in (None, chunk)
    )
    assert len(whole.samples) == 150
    assert np.array_equal(cut.samples, whole.samples)
    starts = [(offset, "packet_len", 50) for offset in (0, 50, 100)]
    assert cut.tags == whole.tags
    assert sorted(whole.tags) == sorted([*starts, (0, "last", 1), (50, "first", 2)])


@pytest.mark.parametrize(
    ("make", "settings", "message"),
    [
        (csrd.pn_source, {"chips": 2048}, "chips is 2048; it must be one less than a power of two"),
        (csrd.pn_source, {"chips": 1}, "chips is 1; .* from 3 to"),
        (csrd.pn_source, {"power_dbm": float("nan")}, "power_dbm is nan"),
        (csrd.pn_source, {"roll_off": 1.5}, "roll_off is 1.5; it must be from 0 to 1"),
        (csrd.pn_source, {"taps_per_chip": 1}, "taps_per_chip is 1; .* from 2 to 16"),
        (csrd.pn_correlator, {"taps_per_chip": 2.5}, "taps_per_chip is 2.5; .* whole number"),
        (csrd.pn_correlator, {"first_tap": -1}, "first_tap is -1; .* from 0 to 4093"),
        (csrd.pn_correlator, {"taps": 0}, "taps is 0; .* from 1 to 4094"),
        (csrd.pn_correlator, {"chips": 31}, "taps is 160; .* from 1 to 62"),
    ],
)
def test_impossible_settings_are_refused(make, settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)


def tilted_sounder(first_tap):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("zyx", [40, -10, 5], degrees=True).as_matrix()
    pose[:3, 3] = 1, -2, 1.5
    return Sounder(BOARDS_M, pose, first_delay_s=first_tap / RATE_HZ)


def paths_at(sounder, lengths_m, ranges_m, gains, angles_deg):
    """Paths of these whole lengths, from sources at these angles across and up."""
    across, up = np.radians(angles_deg).T
    local = np.c_[np.cos(up) * np.cos(across), np.cos(up) * np.sin(across), np.sin(up)]
    sources_m = (local * ranges_m[:, None]) @ sounder.pose[:3, :3].T + sounder.pose[:3, 3]
    return Paths(sources_m, lengths_m - ranges_m, gains, *np.zeros((3, len(gains)), int))


def in_view(count, rng):
    """Directions within the beams' 90 by 50 degrees."""
    return rng.uniform(-1, 1, (count, 2)) * [45, 25]


def errors_db(sounder, paths):
    """The bulk responses' error at each of `ELEMENTS`, against the flowgraph."""
    [bulk] = sounder.responses(paths)
    assert bulk.shape == (256, 160)
    first_tap = round(sounder.first_delay_s * RATE_HZ)
    errors = []
    for element in ELEMENTS:
        place_m = sounder.pose[:3] @ np.r_[sounder.elements_m[element], 1]
        lengths_m = paths.before_m + np.linalg.norm(paths.source_m - place_m, axis=1)
        gains = paths.gain * np.exp(-2j * np.pi * lengths_m / WAVELENGTH_M)
        measured = measure(lengths_m / TAP_M, gains, 30, first_tap)
        errors.append(db(power(bulk[element] - measured) / power(measured)))
    return errors


@pytest.mark.parametrize("direct_gain", [0, 3e-4])
@pytest.mark.parametrize("first_tap", [0, 40])
def test_bulk_responses_agree_with_the_flowgraph(first_tap, direct_gain):
    """Also without the direct path, whose power would hide errors in the others."""
    rng, sounder = np.random.default_rng(first_tap), tilted_sounder(first_tap)
    ranges_m = np.r_[3.5, rng.uniform(2, 5, 300)]
    end_m = (first_tap + 160) * TAP_M
    lengths_m = np.r_[3.5, rng.uniform(ranges_m[1:], end_m + 2)]
    gains = np.r_[direct_gain, 3e-6 * noise(300)]
    paths = paths_at(sounder, lengths_m, ranges_m, gains, in_view(301, rng))
    assert max(errors_db(sounder, paths)) < -30


@pytest.mark.parametrize("end_tap", [40, 199])
def test_bulk_responses_agree_on_paths_astride_an_end_of_the_gate(end_tap):
    rng, sounder = np.random.default_rng(end_tap), tilted_sounder(40)
    lengths_m = (end_tap + rng.uniform(-6, 6, 30)) * TAP_M
    paths = paths_at(
        sounder, lengths_m, rng.uniform(2, 2.5, 30), 3e-6 * noise(30), in_view(30, rng)
    )
    assert max(errors_db(sounder, paths)) < -30


@pytest.mark.parametrize(
    ("angles_deg", "limit_db"), [((0, 0), -45), ((45, 25), -28), ((80, 45), -23)]
)
def test_the_bulk_error_grows_as_a_path_slants_across_a_board(angles_deg, limit_db):
    """The envelope is of first order in an element's offset, so a board's corners fare worst."""
    sounder = tilted_sounder(0)
    paths = paths_at(sounder, np.array([5.0]), np.array([3.0]), np.array([1e-4j]), [angles_deg])
    assert max(errors_db(sounder, paths)) < limit_db


def correlation(rows):
    """Between taps 0 to 7 apart, as a share of the power."""
    products = [np.mean(rows[:, lag:] * rows[:, : 160 - lag].conj()) for lag in range(8)]
    return np.array(products) / power(rows)


def test_bulk_noise_matches_thermal_noise_after_the_correlator():
    sounder = tilted_sounder(0)
    thermal = csrd.thermal_noise(noise_figure_db=sounder.noise_figure_db, sample_rate_hz=RATE_HZ)
    silence = blocks.null_source(gr.sizeof_gr_complex)
    measured = sound(50 * PERIOD, silence, thermal, csrd.pn_correlator(taps=4000)).reshape(-1, 160)
    rng = np.random.default_rng(0)
    bulk = np.concatenate([sounder.noise(rng) for _ in range(5)])
    assert db(sounder.noise_mw / power(measured)) == pytest.approx(0, abs=0.05)
    assert db(power(bulk) / power(measured)) == pytest.approx(0, abs=0.07)
    assert np.allclose(correlation(bulk), correlation(measured), atol=0.015)
    assert np.allclose(correlation(measured), raised_cosine(np.arange(8) / 2), atol=0.01)
    # Elements, and the two parts of a sample, have noise of their own.
    assert abs(np.mean(bulk[1:] * bulk[:-1].conj())) < 0.015 * power(bulk)
    assert abs(np.mean(bulk**2)) < 0.015 * power(bulk)
