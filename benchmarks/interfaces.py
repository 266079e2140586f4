"""Puts a feature to Python, to the command and to the server, and times the answer.

A refusal is the product's own clear error. Anything else that goes wrong is a crash or a timeout.
"""

import http.client
import json
import multiprocessing
import re
import shutil
import subprocess
import sys
import time
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from features import FEATURES
from shapes import WARM_UP, Inputs

import beliefnet as bn

MOST_SECONDS = 120
_COMMAND = [sys.executable, "-m", "beliefnet"]
_POSITIONAL = {"path", "source", "cases", "event", "a", "b", "name", "table", "q_matrix", "responses"}
_FLAGS = {"destination": "-o", "n": "-n", "names": "--target"}


class Outcome(NamedTuple):
    """`verdict` is "", "refusal", "crash" or "timeout"."""

    seconds: float
    verdict: str = ""
    message: str = ""


def cpu_clock():
    """Processor time so far, of this process and all that it has started."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _timed(ask, clock, repeated=False):
    """`ask` returns a verdict and a message. A repeated question gets its best of several, after a first."""
    outcomes, deadline = [], time.perf_counter() + 0.3
    while len(outcomes) <= repeated or (repeated and time.perf_counter() < deadline):
        start = clock()
        verdict = ask()
        outcomes.append(Outcome(clock() - start, *verdict))
    return next((outcome for outcome in outcomes if outcome.verdict), min(outcomes[repeated:]))


@lru_cache(2)
def _inputs(shape, scratch):
    return Inputs(shape, scratch)


class Interface:
    """`part` is the field of a feature that says whether this interface offers it."""

    def __init__(self, scratch, cpu):
        self.scratch, self.cpu = scratch, cpu
        self.clock = cpu_clock if cpu else time.perf_counter

    def close(self):
        pass


class Python(Interface):
    """Calls are made in another process, so that one which dies or hangs ends only its own measurement."""

    part, title = "call", "Python, a first call on a fresh network"
    _pool = None

    def time(self, feature, shape):
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        answer = self._pool.submit(_time_call, FEATURES.index(feature), shape, self.scratch, self.cpu)
        try:
            return answer.result(MOST_SECONDS)
        except (TimeoutError, BrokenProcessPool) as error:
            self.close()
            return Outcome(0, "timeout" if isinstance(error, TimeoutError) else "crash", str(error))

    def close(self):
        for process in multiprocessing.active_children():
            process.kill()
        self._pool = None


def _time_call(number, shape, scratch, cpu):
    warnings.simplefilter("ignore")
    if shape != WARM_UP:
        _warm_call(number, scratch)
    feature, on = FEATURES[number], _inputs(shape, scratch) if shape != WARM_UP else _warm_inputs(scratch)
    model = [bn.Network(getattr(on, feature.model))] if feature.model else []
    arguments = feature.arguments(on)

    def ask():
        try:
            feature.call(*model, **arguments)
        except bn.BeliefnetError as error:
            return "refusal", str(error)
        except Exception:
            return "crash", traceback.format_exc(-2)
        return ()

    return _timed(ask, time.process_time if cpu else time.perf_counter, feature.repeated)


@cache
def _warm_inputs(scratch):
    return Inputs(WARM_UP, scratch)


@cache
def _warm_call(number, scratch):
    _time_call(number, WARM_UP, scratch, False)


class Command(Interface):
    part, title = "command", "The command, a whole process that reads the model from a file"

    def time(self, feature, shape):
        on = _inputs(shape, self.scratch)
        if feature.command == "serve":
            path, start = on.model_file(), self.clock()
            with serving(path) as send:
                verdict = _verdict(*send("model"))
                return Outcome(self.clock() - start, *verdict)
        model = {"network": on.model_file, "exam": lambda: on.exam_file}.get(feature.model)
        words = [feature.command, *([model()] if model else []), *_options(feature.arguments(on), on)]
        if not model:
            words += ["-o", on.folder / "out.json"]
        return _timed(lambda: _run(list(map(str, words))), self.clock)


def _options(arguments, on):
    for name, value in arguments.items():
        flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
        if name in _POSITIONAL:
            yield on.joint_file if name == "table" else value
        elif isinstance(value, dict):
            yield from (word for pair in value.items() for word in (flag, "=".join(pair)))
        else:
            yield from (flag, ",".join(value) if isinstance(value, list) else value)


def _run(words):
    try:
        # The input is the scores for an adaptive test.
        done = subprocess.run(
            [*_COMMAND, *words],
            input=b"1\n" * 100,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "timeout", ""
    said = done.stderr.decode()
    if not done.returncode:
        return ()
    refused = (
        done.returncode == 1 and "Error: " in said and not re.search("Traceback|ran out of memory", said)
    )
    return (
        ("refusal", said.partition("Error: ")[2]) if refused else ("crash", f"Exit {done.returncode}. {said}")
    )


class Server(Interface):
    """One server for each shape. Its workers keep the network, so only a first question pays for sending it."""

    part, title = "route", "The server, a request to warm workers on the same machine"
    _shape = _serving = None

    def time(self, feature, shape):
        on, small = _inputs(shape, self.scratch), _warm_inputs(self.scratch)
        if shape != self._shape:
            self.close()
            self._shape, self._serving = (
                shape,
                serving(shutil.copy(on.model_file(), on.folder / "served.bif")),
            )
            self._send = self._serving.__enter__()
            self._small = json.loads(self._send("open?name=a.bif", small.model_file().read_bytes())[1])["id"]
        self._send(*self._request(feature, small, {"model": self._small} if feature.model else {}))
        request = self._request(feature, on, {})
        return _timed(lambda: _verdict(*self._send(*request)), self.clock, feature.repeated)

    def _request(self, feature, on, model):
        route, fields = feature.route, feature.arguments(on) | model
        if route in ("server", "model"):
            return f"{route}?{urlencode(model)}", None
        if route in ("open", "score-file"):
            path = Path(fields.get("path") or fields["source"])
            return f"{route}?{urlencode({'name': path.name} | model)}", path.read_bytes()
        if route == "save" and not model:
            fields["overwrite"] = json.loads(self._send(route, b"{}")[1])["error"]["stamp"]
        if "cases" in fields:
            fields["cases"] = [{k: v for k, v in row.items() if v} for row in fields["cases"].to_dicts()]
        fields.pop("path", None)
        return route, json.dumps(fields).encode()

    def close(self):
        if self._serving:
            self._serving.__exit__(None, None, None)
        self._shape = self._serving = None


@contextmanager
def serving(path):
    """Start a server on this machine, and yield a function that gives the status and body of a reply."""
    words = ["serve", path, "--host", "127.0.0.1", "--port", "0", "--timeout", str(MOST_SECONDS)]
    with subprocess.Popen([*_COMMAND, *words], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r":(\d+)/\?token=(\S+)", server.stdout.readline())
            connection = http.client.HTTPConnection("127.0.0.1", int(address[1])) if address else None
            used = time.perf_counter()

            def send(route, body=None):
                nonlocal used
                if connection is None:
                    return 0, b"The server did not start."
                try:
                    # The server drops a connection that has been idle for five seconds.
                    if time.perf_counter() - used > 3:
                        connection.close()
                    headers = {"Authorization": f"Bearer {address[2]}"}
                    connection.request("GET" if body is None else "POST", f"/api/{route}", body, headers)
                    reply = connection.getresponse()
                    return reply.status, reply.read()
                except (OSError, http.client.HTTPException) as error:
                    connection.close()
                    return 0, repr(error).encode()
                finally:
                    used = time.perf_counter()

            yield send
        finally:
            server.terminate()


def _verdict(status, body):
    if status == 200:
        return ()
    if status in (413, 422) and b"ran out of memory" not in body:
        return "refusal", json.loads(body)["error"]["message"]
    return "timeout" if status in (503, 504) else "crash", f"Status {status}. {body.decode()}"


INTERFACES = {"python": Python, "command": Command, "server": Server}
