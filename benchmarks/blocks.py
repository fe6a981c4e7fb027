"""Times single blocks in a user's graph, back to back with GNU Radio's own.

Each graph is a source, the block and a null sink, with GNU Radio's default buffers. The whole
graph's CPU time counts, so the scheduler's share is in both figures.
"""

import statistics
import time

import numpy as np
from gnuradio import analog, blocks, channels, csrd, gr
from gnuradio.filter import pfb

from csrd.workers import pin_to_one_core

RATE_HZ = 1e6
DELAYS, GAINS = np.array([0, 0.9, 2.3]), np.array([1, 0.5, 0.25])


def our_fading(paths):
    return csrd.fading_channel(
        fading="rayleigh",
        delays_s=list(DELAYS[:paths] / RATE_HZ),
        gains_db=list(20 * np.log10(GAINS[:paths])),
        doppler_hz=100,
        sample_rate_hz=RATE_HZ,
    )


def our_resampler(ratio):
    return csrd.resampler(input_rate_hz=RATE_HZ, output_rate_hz=ratio * RATE_HZ)


def their_noise():
    return [analog.noise_source_c(analog.GR_GAUSSIAN, 1, 0)]


def fed(block):
    return [blocks.null_source(gr.sizeof_gr_complex), block]


# GNU Radio's blocks keep their defaults: 8 sinusoids where ours sum 32.
CASES = {
    "fading, 3 paths": (
        lambda: fed(our_fading(3)),
        lambda: fed(channels.selective_fading_model(8, 1e-4, False, 4, 0, DELAYS, GAINS, 8)),
    ),
    "fading, flat": (
        lambda: fed(our_fading(1)),
        lambda: fed(channels.fading_model(8, 1e-4, False, 4, 0)),
    ),
    "noise": (lambda: fed(csrd.thermal_noise(power_dbm=0)), their_noise),
    **{
        f"resampling by {ratio}": (
            lambda ratio=ratio: fed(our_resampler(ratio)),
            lambda ratio=ratio: fed(pfb.arb_resampler_ccf(ratio)),
        )
        for ratio in (4.3, 1.1, 0.37)
    },
}


def nanoseconds_an_output(make):
    graph, sink = gr.top_block(), blocks.null_sink(gr.sizeof_gr_complex)
    chain = make()
    graph.connect(*chain, sink)
    graph.start()
    time.sleep(0.1)
    read, began = sink.nitems_read(0), time.process_time()
    time.sleep(0.5)
    cost = 1e9 * (time.process_time() - began) / (sink.nitems_read(0) - read)
    graph.stop()
    graph.wait()
    return cost


def main():
    pin_to_one_core()
    for name, makers in CASES.items():
        rounds = [[nanoseconds_an_output(make) for make in makers] for _ in range(3)]
        ours, theirs = np.median(rounds, 0)
        ratio = statistics.median(b / a for a, b in rounds)
        print(f"{name:20} {ours:5.1f} ns against {theirs:6.1f} ns: {ratio:5.1f} times as fast")


if __name__ == "__main__":
    main()
