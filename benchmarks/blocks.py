"""Times single blocks in a user's graph, back to back with GNU Radio's own.

Each graph is a source, the block and a null sink, with GNU Radio's default buffers. "Alone" is the
CPU time inside the block's work; "in the graph" is that of all threads, the scheduler's too.
"""

import os

os.environ["GR_CONF_PERFCOUNTERS_ON"] = "true"

import time

import numpy as np
from gnuradio import analog, blocks, channels, csrd, gr
from gnuradio.filter import pfb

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
    timed = getattr(chain[-1], "pfb", chain[-1])  # GNU Radio wraps its resampler.
    graph.connect(*chain, sink)
    graph.start()

    def counters():
        work_s = timed.pc_work_time_total() / gr.high_res_timer_tps()
        return np.array([work_s, time.process_time(), sink.nitems_read(0)])

    time.sleep(0.1)
    before = counters()
    time.sleep(0.5)
    *spent_s, outputs = counters() - before
    graph.stop()
    graph.wait()
    return 1e9 * np.array(spent_s) / outputs


def main():
    for name, makers in CASES.items():
        rounds = np.array([[nanoseconds_an_output(make) for make in makers] for _ in range(3)])
        ours, theirs = np.median(rounds, 0)
        ratios = np.median(rounds[:, 1] / rounds[:, 0], 0)
        rows = zip(("alone", "in the graph"), ours, theirs, ratios, strict=True)
        print(f"{name:20}", *(f"{n}: {a:4.1f} and {b:5.1f} ns, {r:5.1f}x;" for n, a, b, r in rows))


if __name__ == "__main__":
    main()
