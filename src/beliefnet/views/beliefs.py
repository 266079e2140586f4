"""Beliefs as a text table."""

from beliefnet.updaters.beliefs import Beliefs, SampledBeliefs
from beliefnet.views.terminal import bar, columns, exponential_text, probability_text


def beliefs_table(beliefs: Beliefs, prior: Beliefs | None = None, conditioned: bool = True) -> str:
    """A row for each state, with a bar. `prior` has the same targets; beliefs not `conditioned` are their own."""
    shown = {"Prior": prior, "Posterior": beliefs} if conditioned else {"Prior": beliefs}
    numbers = {heading: column.to_numpy() for heading, column in shown.items() if column is not None}
    if isinstance(beliefs, SampledBeliefs):
        numbers["Std. error"] = beliefs.standard_error.to_numpy()
    labels = [("" if place else name, state) for name in beliefs for place, state in enumerate(beliefs[name])]
    figures = [map(probability_text, column.tolist()) for column in numbers.values()]
    bars = map(bar, beliefs.to_numpy().tolist())
    rows = [
        ("Variable", "State", *numbers, ""),
        *zip(*zip(*labels, strict=True), *figures, bars, strict=True),
    ]
    notes = [f"P(evidence) = {exponential_text(beliefs.log_evidence)}"] if conditioned else []
    if isinstance(beliefs, SampledBeliefs):
        notes = [*(note + _relative_error(beliefs) for note in notes), *_sampling_notes(beliefs, prior)]
    return "\n\n".join(filter(None, [columns(rows, "<<" + ">" * len(numbers) + "<"), "\n".join(notes)]))


def _relative_error(beliefs: SampledBeliefs) -> str:
    if not beliefs.log_evidence_error:
        return ""
    return (
        " (unreliable)"
        if beliefs.degenerate
        else f" (standard error {100 * beliefs.log_evidence_error:.2g}%)"
    )


def _sampling_notes(beliefs: SampledBeliefs, prior: Beliefs | None) -> list[str]:
    notes = [
        f"Approximate: {beliefs.method}, {beliefs.samples:,} samples, "
        f"effective sample size {beliefs.effective_sample_size:,.0f}, seed {beliefs.seed}."
    ]
    if prior is not None and not prior.exact:
        notes.append("The prior is sampled too. The standard errors are those of the posterior.")
    if beliefs.degenerate:
        notes.append(
            "DEGENERATE: too few samples fit the evidence to trust this. Draw more, or change method."
        )
    return notes
