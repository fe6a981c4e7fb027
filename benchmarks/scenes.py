"""Times `csrd generate` back to back with baselines. Further options are passed on to it.

./run python benchmarks/scenes.py csrd2025 -n 200 [--peer NAME=COMMAND]...
"""

from costs import steady_cost
from ratios import compare, parser


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("-n", type=int, default=200, help="scenarios timed")
    arguments.add_argument("--coco", action="store_true", help="go on to COCO images")
    options, passed_on = arguments.parse_known_args()
    peaks_mb = []

    def ours() -> float:
        cost = steady_cost([options.config, *passed_on], options.n, coco=options.coco)
        peaks_mb.append(cost.peak_mb)
        return cost.samples / cost.cpu_s

    compare(ours, options)
    print(f"Largest process: {max(peaks_mb):.0f} MB")


if __name__ == "__main__":
    main()
