"""Run the benchmarks and print a Markdown table for each area."""

import argparse
import importlib
import os
import pkgutil
import platform
import sys

from benchmarks import cases
from benchmarks.harness import PeerTiming, Timing, machine_limits, measure

AREAS = [module.name for module in pkgutil.iter_modules(cases.__path__)]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def peer_cell(peer: PeerTiming, ours: float, targets: bool) -> str:
    if not peer.agrees:
        return f"{peer.name}: **disagrees by {peer.difference:.1e}**"
    ratio = peer.seconds / ours
    text = f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
    if targets and ratio < peer.target:
        text = f"**{text}, short of {peer.target:g}×**"
    elif ratio < 1:
        text = f"**{text}**"
    elif targets and peer.target != 1:
        text += f", target {peer.target:g}×"
    return f"{peer.name} {milliseconds(peer.seconds)} ({text})"


def row(timing: Timing, targets: bool) -> str:
    cells = [
        timing.name,
        milliseconds(timing.seconds),
        milliseconds(timing.limit_seconds) if timing.limit_seconds else "",
        f"{timing.peak_bytes / 1e6:,.1f}",
        "; ".join(peer_cell(peer, timing.seconds, targets) for peer in timing.peers),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; all by default")
    parser.add_argument("-k", default="", help="only the cases whose name holds this text")
    parser.add_argument("--no-peers", action="store_true", help="time only fdabridge")
    parser.add_argument("--targets", action="store_true", help="show the ratios that we aim for")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(unknown)}")
    bandwidth, rate = machine_limits()
    print(
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}; "
        f"memory is read at {bandwidth / 1e9:.0f} GB/s, and BLAS does {rate / 1e9:.0f} GFLOP/s."
    )
    agree = True
    for area in arguments.areas or AREAS:
        module = importlib.import_module(f"benchmarks.cases.{area}")
        print(f"\n### {module.__doc__.splitlines()[0].rstrip('.')}\n")
        print("| Work | ms | Limit, ms | Peak MB | Peers, ms |\n|---|--:|--:|--:|---|")
        for case in module.cases():
            if arguments.k.lower() in case.name.lower():
                timing = measure(case, not arguments.no_peers)
                agree = agree and all(peer.agrees for peer in timing.peers)
                print(row(timing, arguments.targets), flush=True)
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
