"""Renders templates with the few Home Assistant functions that the sample automation uses.

Each line of input is a request in JSON, and each line of output its answer.
"""

import json
import sys
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment


def as_timestamp(value: Any, default: float) -> float:
    try:
        return datetime.fromisoformat(value).timestamp()
    except (TypeError, ValueError):
        return default


def render(request: dict[str, Any]) -> str:
    trigger: dict[str, Any] = {}
    with suppress(ValueError):
        trigger["payload_json"] = json.loads(request["payload"])
    template = ImmutableSandboxedEnvironment().from_string(request["template"])
    return template.render(
        trigger=trigger,
        now=lambda: datetime.fromtimestamp(request["now"], timezone.utc),
        states=lambda entity: request["states"].get(entity, "unknown"),
        as_timestamp=as_timestamp,
    )


for line in sys.stdin:
    try:
        answer = {"text": render(json.loads(line))}
    except TemplateError as error:  # Home Assistant ends the run on any error in a template.
        answer = {"error": repr(error)}
    print(json.dumps(answer), flush=True)
