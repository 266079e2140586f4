"""`beliefnet info`: a network's size, and what updating it costs."""

from dataclasses import asdict

from beliefnet.analysis.summary import summarise
from beliefnet.cli import options
from beliefnet.model.network import Network
from beliefnet.updaters.drafting import one_off
from beliefnet.views.summary import summary_table
from beliefnet.views.terminal import show


def info(
    model: options.ModelArgument,
    evidence: options.EvidenceOption = None,
    do: options.DoOption = None,
    target: options.TargetsOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show a network's size, its largest table, and the cost of the plan for an update."""
    opened = options.open_any_model(model)
    network, credal = (opened, None) if isinstance(opened, Network) else (opened.centre, opened)
    findings, forced = options.read_evidence(network, evidence), options.read_manipulations(network, do)
    with one_off():
        summary = summarise(network, findings, do=forced, targets=options.read_targets(network, target))
    if as_json:
        sets = (
            {"imprecise": list(credal.sets), "joint": credal.joint and credal.joint.arguments()}
            if credal
            else {}
        )
        options.print_json(asdict(summary) | sets)
    elif credal:
        joint = credal.joint and f"a {credal.joint.kind} neighbourhood of size {credal.joint.size:g}"
        sets_text = joint or f"credal sets at {len(credal.sets):,} of its variables"
        show(
            summary_table(summary),
            f"The network has {sets_text}; the plan is for one member. See `beliefnet bounds`.",
        )
    else:
        show(summary_table(summary))
