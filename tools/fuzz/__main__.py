"""The command line, which settles the environment before xgpu is imported."""

import argparse
import itertools
import math
import os
import sys
import time
import warnings

import numpy as np

from tools import fuzz


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz", description=fuzz.__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument("seconds", type=float, nargs="?", help="60, or no limit with --families")
    parser.add_argument("--families", type=int, help="stop after this many families of programs")
    options = parser.parse_args()
    seed, seconds = options.seed, options.seconds
    if seconds is None:
        seconds = 60 if options.families is None else math.inf

    fusion = os.environ.setdefault("XGPU_FUSION", ["always", "auto", "off"][seed % 3])
    profile = os.environ.setdefault("XGPU_PROFILE", ["native", "baseline"][seed // 3 % 2])
    placement = os.environ.setdefault("FUZZ_PLACEMENT", ["device", "mixed"][seed // 6 % 2])
    os.environ.setdefault("XGPU_FALLBACK", "allow")
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")

    from tools.fuzz.campaign import Campaign
    from xgpu._runtime.counters import totals

    settings = f"XGPU_FUSION={fusion} XGPU_PROFILE={profile} FUZZ_PLACEMENT={placement}"
    campaign = Campaign(settings, time.time() + seconds, placement == "mixed")
    for family in itertools.islice(itertools.count(1), options.families):
        if campaign.expired():
            break
        campaign.run_family(f"{seed}/{family}")
    campaign.counts |= {"host_calls": totals.host_calls, "dispatches": totals.dispatches}
    counts = ", ".join(f"{count} {name}" for name, count in campaign.counts.items())
    print(f"seed {seed} {campaign.settings}: {counts}")
    return int(campaign.counts["failures"] > 0)


if __name__ == "__main__":
    sys.exit(main())
