"""A closing comment that holds what a format has no place for, so that loading gives back what was saved.

It maps each changed field to `[as written, as it was]`. A field is restored only while the file still
says what was written, so edits made by hand or by other programs win.
"""

import json
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from beliefnet.model.errors import ModelError
from beliefnet.model.network import Network
from beliefnet.model.node import Node

MARK = "beliefnet-restore "
_TEXTS = ("title", "description")
_FIELDS = ("name", "states", "parents", *_TEXTS, "position")
_fields_of = attrgetter(*_FIELDS)


def footnote(original: Network, renamed: Network, written: Network) -> str:
    """What turns `written`, the network as its file reads back, into `original`; empty if they agree.

    `renamed` is `original` under the names in the file.
    """
    changes: dict[str, Any] = _changes(written, {field: getattr(original, field) for field in _TEXTS})
    if written.names != renamed.names:
        changes["order"] = renamed.names
    for node, legal in zip(original, renamed, strict=True):
        if _fields_of(read := written[legal.name]) == _fields_of(node) and node.parents == legal.parents:
            continue
        fields = dict(zip(_FIELDS, _fields_of(node), strict=True), parents=legal.parents)
        if own := _changes(read, fields):
            changes.setdefault("nodes", {})[legal.name] = own
    # Two hyphens would end an XML comment, and pgmpy looks for "node " even in NET comments.
    text = json.dumps(changes).replace("--", "-\\u002d").replace("node ", "node\\u0020")
    return MARK + text if changes else ""


def restored(network: Network, text: str, comment: str) -> Network:
    """The network with the changes in the footnote of `text`, if it has one, undone."""
    opening = "\n" + comment.split("{}")[0] + MARK
    start = text.rfind(opening)
    if start < 0:
        return network
    try:
        return _undone(network, json.JSONDecoder().raw_decode(text, start + len(opening))[0])
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise ModelError(
            f"The {MARK.strip()} comment at the end is damaged ({error}). Delete it to read the rest."
        ) from None


def _changes(written: Node | Network, fields: Mapping[str, object]) -> dict[str, object]:
    return {key: [getattr(written, key), old] for key, old in fields.items() if getattr(written, key) != old}


def _originals(
    written: Node | Network, changes: Mapping[str, Any], fields: tuple[str, ...]
) -> dict[str, Any]:
    originals = {}
    for field in changes.keys() & fields:
        was_written, original = changes[field]
        if getattr(written, field) == (tuple(was_written) if isinstance(was_written, list) else was_written):
            originals[field] = original
    return originals


def _undone(network: Network, changes: Mapping[str, Any]) -> Network:
    by_node = changes.get("nodes", {})
    originals = {node.name: _originals(node, by_node.get(node.name, {}), _FIELDS) for node in network}
    names = {name: own.get("name", name) for name, own in originals.items()}
    nodes = {}
    for node in network:
        own = originals[node.name]
        parents = own.get("parents", node.parents)
        if "parents" in own:
            own["table"] = node.table.transpose(*map(node.parents.index, parents), -1)
        nodes[node.name] = node.replace(**own | {"parents": [names[parent] for parent in parents]})
    order = dict.fromkeys(name for name in (*changes.get("order", ()), *nodes) if name in nodes)
    texts = {field: getattr(network, field) for field in _TEXTS} | _originals(network, changes, _TEXTS)
    return Network([nodes[name] for name in order], **texts)
