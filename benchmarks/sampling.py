"""The samplers on one core: speed beside R's bnlearn, error in equal time, and coverage.

python benchmarks/sampling.py [--rscript PATH] [--cases N] [--seconds S]
"""

import argparse
import contextlib
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from networks import as_evidence, load_network, network_paths, sample_cases

import beliefnet as bn

WEIGHTING = "likelihood-weighting"
SPEED_SAMPLES, REPEATS = 500_000, 5
R_PROGRAM = """
library(bnlearn)
given <- commandArgs(trailingOnly = TRUE)
net <- read.bif(given[1])
findings <- read.csv(given[2], colClasses = "character", header = FALSE)
evidence <- setNames(as.list(findings[[2]]), findings[[1]])
targets <- setdiff(names(net), names(evidence))
n <- as.integer(given[3])
draw <- function() sum(system.time(cpdist(net, nodes = targets, evidence, method = "lw", n = n))[1:2])
cat(min(replicate(as.integer(given[4]), draw())))
"""


def leaf_findings(net, most, cases, seed=0):
    """For each sampled case, the states of up to `most` leaves chosen at random."""
    rng = np.random.default_rng(seed)
    for leaves in as_evidence(net, sample_cases(net, cases, "leaves", seed)):
        yield {str(name): leaves[name] for name in rng.permutation(list(leaves))[:most]}


def timed(net, evidence, method, samples, seed=0):
    """Beliefs, and the CPU seconds of the whole call."""
    start = time.process_time()
    beliefs = bn.update(net, evidence, method=method, samples=samples, seed=seed)
    return beliefs, time.process_time() - start


def bnlearn_seconds(rscript, name, evidence):
    with tempfile.TemporaryDirectory() as folder:
        program, findings = Path(folder, "time.R"), Path(folder, "findings.csv")
        program.write_text(R_PROGRAM)
        findings.write_text("".join(f"{variable},{state}\n" for variable, state in evidence.items()))
        command = [rscript, program, network_paths()[name], findings, str(SPEED_SAMPLES), str(REPEATS)]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def speed(rscript):
    print("Millions of samples a second, with 5 leaf findings. Ours include adding up every marginal.\n")
    print("| Network | likelihood-weighting | epis | bnlearn | Ratio |\n|---|---|---|---|---|")
    for name in ("alarm", "hepar2", "andes"):
        net = load_network(name)
        evidence = next(leaf_findings(net, 5, 1))
        seconds = [
            min(timed(net, evidence, method, SPEED_SAMPLES)[1] for _ in range(REPEATS))
            for method in (WEIGHTING, "epis")
        ]
        seconds += [bnlearn_seconds(rscript, name, evidence)] if rscript else []
        rates = " | ".join(f"{SPEED_SAMPLES / each / 1e6:.2f}" for each in seconds)
        print(f"| {name} | {rates} | " + (f"{seconds[2] / seconds[0]:.1f} |" if rscript else "| |"))
    if not rscript:
        print("\nbnlearn was skipped: Rscript was not found. conda-forge's r-bnlearn has both.")


def run_for(net, evidence, method, seconds, seed):
    """Beliefs from as many samples as fit in the time, set-up included, and the time really taken."""
    samples = 20_000
    for _ in range(2):
        samples = max(1, int(samples * seconds / timed(net, evidence, method, samples, seed)[1]))
    return timed(net, evidence, method, samples, seed)


def accuracy(cases, seconds):
    print(
        f"\nMean over {cases} cases of the root-mean-square error of the marginals, in {seconds} s a case.\n"
    )
    print("| Network | Findings | Method | Seconds | Effective samples | Degenerate | Error | Ratio |")
    print("|---" * 8 + "|")
    for name, findings in (("andes", 20), ("alarm", 11), ("hepar2", 20), ("pigs", 50), ("munin2", 50)):
        net, results = load_network(name), {WEIGHTING: [], "epis": []}
        for seed, evidence in enumerate(leaf_findings(net, findings, cases)):
            truth = bn.update(net, evidence).to_numpy()
            unobserved = np.array([node.name not in evidence for node in net for _ in node.states])
            for method, rows in results.items():
                try:
                    beliefs, spent = run_for(net, evidence, method, seconds, seed)
                except bn.TooLargeError:
                    rows.append((np.nan, 0, True, np.nan))
                    continue
                error = np.sqrt(np.mean((beliefs.to_numpy() - truth)[unobserved] ** 2))
                rows.append((spent, beliefs.effective_sample_size, beliefs.degenerate, error))
        errors = {}
        for method, rows in results.items():
            spent, sizes, degenerate, each_error = np.array(rows).T
            errors[method] = np.nanmean(each_error)
            print(
                f"| {name} | {findings} | {method} | {np.nanmean(spent):.2f} | {np.median(sizes):,.0f} "
                f"| {degenerate.sum():.0f} | {errors[method]:.5f} | {errors[method] / errors[WEIGHTING]:.3f} |"
            )
    print("\nEffective samples are medians. A run with no answer counts as degenerate, and has no error.")


def coverage(cases, seed=11):
    print(
        "\nErrors in standard errors, by default settings, with 20 leaves, all leaves, 5% and 20% observed.\n"
    )
    print("| Network | Method | Runs | Degenerate | Within 2 | Within 4 | Worst | Error | Standard error |")
    print("|---" * 9 + "|")
    for name in ("hailfinder", "win95pts", "barley", "link", "munin1", "munin2", "munin4", "munin"):
        net = load_network(name)
        questions = list(leaf_findings(net, 20, cases, seed))
        for i, observed in enumerate(("leaves", 0.05, 0.2), 1):
            questions += as_evidence(net, sample_cases(net, cases, observed, seed + i))
        truths = [bn.update(net, evidence).to_numpy() for evidence in questions]
        for method in (WEIGHTING, "epis"):
            ratios, spreads = [], []
            for i, (evidence, truth) in enumerate(zip(questions, truths, strict=True)):
                with contextlib.suppress(bn.TooLargeError):
                    beliefs = bn.update(net, evidence, method=method, seed=i)
                    if not beliefs.degenerate:
                        both = np.array([abs(beliefs.to_numpy() - truth), beliefs.standard_error.to_numpy()])
                        both = both[:, both[1] > 0]
                        ratios.append(both[0] / both[1])
                        spreads.append(np.sqrt((both**2).mean(axis=1)))
            row = f"| {name} | {method} | {len(questions)} | {len(questions) - len(ratios)} |"
            if ratios:
                ratio, (error, claimed) = np.concatenate(ratios), np.exp(np.log(spreads).mean(axis=0))
                row += f" {(ratio < 2).mean():.1%} | {(ratio < 4).mean():.3%} | {ratio.max():.1f} |"
                row += f" {error:.5f} | {claimed:.5f} |"
            print(row, flush=True)
    print("\nThe last two are root mean squares over the states, and then geometric means over the runs.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has bnlearn")
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=0.25)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    with bn.configure(threads=1):
        speed(arguments.rscript)
        accuracy(arguments.cases, arguments.seconds)
        coverage(arguments.cases // 2)
