"""`ytlean links` beside the usual reader, which calls `json.loads` on every line. The dumps are simulated."""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Cost, print_table, run_cli, run_python

POSTS_MB, FILES, COPIES = 25, 2, 180
PEER_COPIES, SETTLE_SECONDS = 24, 6
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # As the workers of `links` have.
# Flags in a post, and the window. Claiming the window's memory is a fixed cost for each file, which weighs far more
# on these few gigabytes than on a real month; the small window shows the speed without it.
SHAPES = {
    "2020 posts, 2 GiB window": (80, 31),
    "2020 posts, 8 MiB window": (80, 23),
    "2013 posts, 2 GiB window": (15, 31),
    "2013 posts, 8 MiB window": (15, 23),
}

# Children do all the work, so that this process's memory does not count in their peaks.
WRITE = """
import sys; from pathlib import Path
sys.path.insert(0, sys.argv[1])
from simulated_dumps import simulated_posts, write_dump
folder, megabytes, flags, window, files, copies, peer_copies = Path(sys.argv[2]), *map(int, sys.argv[3:])
posts = simulated_posts(megabytes, flags=flags)
write_dump(folder / "small.zst", posts, month=0, copies=1, window_log=window)
write_dump(folder / "peer.zst", posts, month=0, copies=peer_copies, window_log=window)
for month in range(files):
    write_dump(folder / f"RS_{month}.zst", posts, month=month, copies=copies, window_log=window)
"""
OPEN = """
import json, sys
from ytlean.sources.compression import OPENERS
stream = OPENERS[".zst"](sys.argv[1])
"""
EVERY_LINE = OPEN + "[post['url'] for post in map(json.loads, stream) if 'youtu' in post['url']]"
PREFILTER = OPEN + "[json.loads(line)['url'] for line in stream if b'youtu' in line]"
DECOMPRESS = OPEN + "while stream.read(2**18): pass"
FROM_PYTHON = "import sys, ytlean; ytlean.links(sys.argv[1])"


def on_cores(count: int, *arguments: object) -> Cost:
    """Run the command line with only `count` cores, for polars' threads as well as for the workers."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[:count])
    try:
        return run_cli(*arguments)
    finally:
        os.sched_setaffinity(0, cores)


def measure(folder: Path, shape: str, *, whole: bool) -> Iterator[tuple[object, ...]]:
    files, copies = (FILES, COPIES) if whole else (1, COPIES // 2)
    run_python("-c", WRITE, Path(__file__).parent, folder, POSTS_MB, *SHAPES[shape], files, copies, PEER_COPIES)
    small, peer, output = folder / "small.zst", folder / "peer.zst", ("-o", folder / "links.parquet")
    dumps = [folder / f"RS_{month}.zst" for month in range(files)]
    baseline = run_python("-c", EVERY_LINE, peer)
    baseline_speed = PEER_COPIES * POSTS_MB / baseline.seconds

    def row(reader: str, copies: int, cost: Cost) -> tuple[object, ...]:
        speed = copies * POSTS_MB / cost.seconds
        figures = f"{copies * POSTS_MB:,}", f"{cost.seconds:.2f}", f"{speed:,.0f}", f"{speed / baseline_speed:.1f}x"
        return shape, reader, *figures, round(cost.peak_mb)

    yield row("`json.loads` on every line", PEER_COPIES, baseline)
    yield row("`ytlean links`, 1 core", files * copies, one := on_cores(1, "links", *dumps, *output))
    # The same file has the same fixed cost, unless the memory that the last run freed is still at hand.
    time.sleep(SETTLE_SECONDS)
    yield row("Decompression alone", copies, run_python("-c", DECOMPRESS, dumps[0], env=HUGE_PAGES))
    if whole:
        two = on_cores(2, "links", *dumps, *output)
        start = run_cli("links", small, *output)
        gross, net = one.seconds / two.seconds, (one.seconds - start.seconds) / (two.seconds - start.seconds)
        yield row(f"`ytlean links`, 2 cores: {gross:.2f}x one core, {net:.2f}x after start-up", files * copies, two)
        yield row("`ytlean.links()`", copies, run_python("-c", FROM_PYTHON, dumps[0]))
        yield row("Byte prefilter in Python", PEER_COPIES, run_python("-c", PREFILTER, peer))
        yield row("`json.loads` on every line", 1, run_python("-c", EVERY_LINE, small))
        yield row("`ytlean links`", 1, start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="Unused: no whole dump is among the research data.")
    parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        header = ["Dump", "Reader", "MB of JSON", "Seconds", "MB a second", "Against json.loads", "Largest process, MB"]
        tables = (measure(Path(folder), shape, whole=not position) for position, shape in enumerate(SHAPES))
        print_table(header, (row for table in tables for row in table))


if __name__ == "__main__":
    main()
