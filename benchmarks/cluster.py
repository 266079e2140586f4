"""Times `score_file` and `fit` on a folder of Parquet files: plainly, and on a local Dask cluster.

    python benchmarks/cluster.py [SCALE]

The plain call has one thread, and so has each worker, which is a process of its own. Results are compared
with the plain ones before a time is shown. SCALE multiplies the number of cases.
"""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import numpy as np
import polars as pl
from distributed import LocalCluster
from harness import print_table
from networks import as_frame, load_network, sample_cases

import beliefnet as bn

_CASES = {"alarm": 400_000, "andes": 8_000}
_FILES, _ITERATIONS = 16, 10


def write_cases(net, count, folder):
    folder.mkdir()
    for part in range(_FILES):
        codes = sample_cases(net, count // _FILES, seed=part)
        as_frame(net, codes).write_parquet(folder / f"part-{part}.parquet")


def score(net, cases, scheduler):
    """Seconds, and the log-likelihood."""
    with tempfile.TemporaryDirectory(dir=cases.parent) as results:
        start = time.perf_counter()
        bn.score_file(net, cases, results, scheduler=scheduler)
        seconds = time.perf_counter() - start
        return seconds, pl.read_parquet(results, columns=["log_evidence"]).sum().item()


def fit(net, cases, scheduler):
    start = time.perf_counter()
    result = bn.fit(net, cases, tolerance=0, max_iterations=_ITERATIONS, scheduler=scheduler)
    return time.perf_counter() - start, result.log_likelihood


def measure(jobs, scheduler=None):
    """Two jobs are run first to load libraries and kernels. Each job gets a new network, so it plans anew."""
    return [call(load_network(name), cases, scheduler) for call, name, cases in jobs[:2] + jobs][2:]


def on_cluster(jobs, workers):
    with LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address=None) as cluster:
        return measure(jobs, cluster.scheduler_address)


def main():
    scale = float(sys.argv[1]) if sys.argv[1:] else 1
    warnings.simplefilter("ignore", bn.ConvergenceWarning)
    with tempfile.TemporaryDirectory() as scratch:
        for name, count in _CASES.items():
            write_cases(load_network(name), int(scale * count), Path(scratch, name))
        jobs = [(call, name, Path(scratch, name)) for name in _CASES for call in (score, fit)]
        with bn.configure(threads=1):
            plain = measure(jobs)
        spread = [on_cluster(jobs, workers) for workers in (1, 2)]
    rows = []
    for (call, name, _), *runs in zip(jobs, plain, *spread, strict=True):
        times, (expected, *found) = zip(*runs, strict=True)
        np.testing.assert_allclose(found, expected, rtol=1e-9)
        label = f"{call.__name__}, {name}, {int(scale * _CASES[name]):,} cases"
        rows.append((label, *times))
    print_table(
        f"Seconds on {_FILES} Parquet files with 20% observed; `fit` takes {_ITERATIONS} iterations.",
        ["Job", "Plain", "One worker", "Two workers"],
        rows,
    )


if __name__ == "__main__":
    main()
