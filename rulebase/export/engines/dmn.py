"""Apache KIE's DMN engine, as the native server `jitexecutor`, started on loopback for the length of a run."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from tempfile import TemporaryDirectory
from typing import Any

from rulebase.export.engines.base import Answer, Engine, EngineError
from rulebase.export.formats.dmn import Dmn
from rulebase.export.probes import Probe
from rulebase.inference.query import ANSWER

_LOOPBACK = "127.0.0.1"
_BATCH = 2000

# The server compiles the model anew for each request, so a second model calls the export's service on many cases.
_DRIVER = """<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" name="driver" namespace="urn:driver">
  <import name="export" namespace="{namespace}" locationURI="model.dmn"
      importType="https://www.omg.org/spec/DMN/20191111/MODEL/"/>
  <inputData id="rows" name="rows"><variable name="rows"/></inputData>
  <decision id="answers" name="answers">
    <variable name="answers"/>
    <informationRequirement><requiredInput href="#rows"/></informationRequirement>
    <knowledgeRequirement><requiredKnowledge href="{namespace}#decide"/></knowledgeRequirement>
    <literalExpression><text>for row in rows return export.decide({cells})</text></literalExpression>
  </decision>
</definitions>"""


def _program() -> str | None:
    return shutil.which(os.environ.get("RULEBASE_KIE") or "jitexecutor")


@contextmanager
def server() -> Iterator[Callable[[str, str, str], Any]]:
    """Gives a function that posts a body of some type to a path."""
    with socket.create_server((_LOOPBACK, 0)) as vacant:
        port = vacant.getsockname()[1]

    def post(path: str, content_type: str, body: str) -> Any:
        with closing(HTTPConnection(_LOOPBACK, port)) as connection:
            connection.request("POST", path, body.encode(), {"Content-Type": content_type})
            reply = connection.getresponse()
            if reply.status != 200:
                raise EngineError(reply.read(500).decode(errors="replace") or reply.reason)
            return json.loads(reply.read())

    settings = {"host": _LOOPBACK, "port": port, "limits.max-body-size": "1G"}
    command = [str(_program()), *(f"-Dquarkus.http.{name}={value}" for name, value in settings.items())]
    with (
        TemporaryDirectory(prefix="rulebase-") as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            _await_start(process, port)
            yield post
        except (OSError, HTTPException) as error:
            raise EngineError(f"its server stopped answering ({error})") from error
        finally:
            process.kill()


def _await_start(process: "subprocess.Popen[bytes]", port: int) -> None:
    for _ in range(3000):
        with socket.socket() as probe:
            if probe.connect_ex((_LOOPBACK, port)) == 0:
                return
        if process.poll() is not None:
            break
        time.sleep(0.02)
    raise EngineError("its server did not start")


def _run(text: str, export: Dmn, probes: Sequence[Probe]) -> Iterator[Answer]:
    fields = export.fields.inputs
    cells = ", ".join(f"row[{place}]" for place in range(1, len(fields) + 1))
    driver = _DRIVER.format(namespace=export.namespace, cells=cells)
    resources = [{"URI": "driver.dmn", "content": driver}, {"URI": "model.dmn", "content": text}]
    with server() as post:
        for start in range(0, len(probes), _BATCH):
            rows = [[probe.cells[field.name] for field in fields] for probe in probes[start : start + _BATCH]]
            request = {"mainURI": "driver.dmn", "resources": resources, "context": {"rows": rows}}
            result = post("/jitdmn/dmnresult", "application/json", json.dumps(request, default=sorted))
            require_no_errors(result["messages"])
            for answer in result["decisionResults"][-1]["result"]:
                if answer is None:
                    raise EngineError("it could not read a case")
                yield [answer[key] for key in ANSWER]


def require_no_errors(messages: Sequence[dict[str, str]]) -> None:
    if errors := [message["message"] for message in messages if message["severity"] == "ERROR"]:
        raise EngineError(errors[0])


ENGINES = [
    Engine(
        "Apache KIE",
        _run,
        _program,
        "Run `npm install @kie-tools/jitexecutor-native@999.0.0-20240505-SNAPSHOT`, make its program "
        "dist/linux/jitexecutor executable, and set RULEBASE_KIE to that file.",
    )
]
