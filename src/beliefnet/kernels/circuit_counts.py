"""Runs a circuit whose inputs include table entries, and adds up each entry's posterior over the cases."""

import math

import numpy as np

from beliefnet.kernels.circuit import FIRST_INPUT, Circuit, execute, load_cases, trusted_log
from beliefnet.kernels.jit import kernel, unsigned
from beliefnet.kernels.lanes import LANES, load, multiply_add, store
from beliefnet.kernels.scaled import execute_scaled
from beliefnet.model.arrays import Floats, Ints


@kernel
def count_cases(
    circuit: Circuit,
    input_start: Ints,
    entries: Floats,
    codes: Ints,
    case_weights: Floats,
    logs: Floats,
    sums: Floats,
    values: Floats,
    exponents: Floats | None,
    first: int,
    stop: int,
) -> Floats:
    """The weighted sum of each entry's posterior over a range of cases, whose log P(e) go into `logs`.

    `sums` is room in lanes for the entries, and `values` and `exponents` for the slots. Without `exponents`,
    a case whose P(e) is too small to trust adds nothing, and gets minus infinity.
    """
    code, coefficients, outputs, _, _ = circuit
    scale, first_entry = np.empty((1, LANES)), FIRST_INPUT + input_start[-1]
    for entry in range(len(entries)):
        for lane in range(LANES):
            sums[entry, lane] = 0.0
    for begin in range(first, stop, LANES):
        width = min(LANES, stop - begin)
        load_cases(codes, input_start, begin, width, values)
        for entry, value in enumerate(entries):
            for lane in range(LANES):
                values[unsigned(first_entry + entry), lane] = value
        if exponents is None:
            execute(code, coefficients, values, None)
        else:
            execute_scaled(circuit, first_entry + len(entries), values, exponents)
        for lane in range(LANES):
            scale[0, lane], evidence = 0.0, values[outputs[-1], lane]
            if lane < width:
                if exponents is None:
                    log = trusted_log(evidence)
                else:
                    log = min(math.log(evidence) + math.log(2) * exponents[outputs[-1], lane], 0.0)
                logs[begin + lane] = log
                if log > -math.inf:
                    scale[0, lane] = case_weights[begin + lane] / evidence
        for entry in range(len(entries)):
            store(sums, entry, multiply_add(load(values, outputs[entry]), load(scale, 0), load(sums, entry)))
    counts = np.zeros(len(entries))
    for entry in range(len(entries)):
        for lane in range(LANES):
            counts[entry] += sums[entry, lane]
    return counts
