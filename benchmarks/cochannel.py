"""How well `analyse_cochannel` does on the `cspb2023` preset.

Usage: cochannel.py FILES SEED [PICTURE], where PICTURE is drawn of the first two-signal file that
has QAM and MSK or GMSK.
"""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from csrd.challenge.cochannel import analyse_cochannel
from csrd.challenge.cyclo import plots

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from graphs import plans, render

# Both are shares of the symbol rate.
RATE_TOLERANCE, OFFSET_TOLERANCE = 1e-4, 1e-2


def matches(result, truth) -> bool:
    rate = truth["symbol_rate"]
    return (
        abs(result.symbol_rate - rate) < RATE_TOLERANCE * rate
        and abs(result.carrier_offset - truth["carrier_offset"]) < OFFSET_TOLERANCE * rate
    )


def draw(samples, truths, path: str) -> None:
    figure = Figure((13, 7), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    plots.plot_bands(top[0], samples)
    plots.plot_cumulants(bottom[0], samples, truths[0]["symbol_rate"], truths[0]["carrier_offset"])
    for column, conjugate in ((1, False), (2, True)):
        plots.plot_cycles(top[column], samples, conjugate=conjugate)
        plots.plot_spectral_correlation(bottom[column], samples, conjugate=conjugate)
    title = "{modulation} at rate {symbol_rate:.4f}, offset {carrier_offset:.4f}, {power_db:.1f} dB"
    figure.suptitle(" and ".join(title.format(**truth) for truth in truths))
    figure.savefig(path, dpi=80)


def main() -> None:
    count, seed, pictures = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    scenarios = plans(count, preset="cspb2023", seed=seed)
    tallies, mistakes = defaultdict(Counter), Counter()
    for frame in (f for at in range(0, count, 24) for f in render(scenarios[at : at + 24])):
        truths = [emitter.waveform.parameters["cspb"] for emitter in frame.plan.emitters]
        start = time.process_time()
        results = analyse_cochannel(frame.samples[0])
        tally = tallies[len(truths)]
        tally.update(files=1, signals=len(truths), seconds=time.process_time() - start)
        for truth in truths:
            name, said = "qpsk" if truth["modulation"] == "4qam" else truth["modulation"], "missed"
            if result := next((r for r in results if matches(r, truth)), None):
                results.remove(result)
                said = result.modulation
                tally.update(found=1, right=said == name)
            if said != name:
                mistakes[f"{name} as {said}"] += 1
        tally.update(false=len(results))
        names = sorted(truth["modulation"] for truth in truths)
        if pictures and len(names) == 2 and names[0].endswith("qam") and names[1].endswith("msk"):
            draw(frame.samples[0], sorted(truths, key=lambda t: t["modulation"]), pictures.pop())
    for signals, t in sorted(tallies.items()):
        print(
            f"{t['files']} files of {signals}: found {t['found'] / t['signals']:.1%}, "
            f"and of the right class {t['right'] / t['signals']:.1%}; {t['false']} false signals; "
            f"{t['seconds'] / t['files']:.2f} CPU-seconds a file"
        )
    print(", ".join(f"{what}: {times}" for what, times in mistakes.most_common()))


if __name__ == "__main__":
    main()
