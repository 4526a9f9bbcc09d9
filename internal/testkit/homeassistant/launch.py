"""launch.py CONFIG_DIR: runs Home Assistant with the integrations in its config, and on loopback alone.

The hass command would add the front end and some sixty integrations, with all their downloads.
Standard output is JSON lines: a token for the API once it has started, and each action that is called.
"""

import asyncio
import json
import sys
from typing import Any

from homeassistant import bootstrap, core, runner
from homeassistant.components import http, network

LOOPBACK = "127.0.0.1"


def report(**fields: Any) -> None:
    print(json.dumps(fields, default=str), flush=True)


async def main(config_dir: str) -> int:
    bootstrap.DEFAULT_INTEGRATIONS.clear()
    bootstrap.CRITICAL_INTEGRATIONS.clear()
    # A server_host in the config is only tried, with every address as the fall-back.
    http.server.DEFAULT_BIND[:] = [LOOPBACK]
    network.util.async_get_source_ip = lambda _: LOOPBACK

    hass = await bootstrap.async_setup_hass(runner.RuntimeConfig(config_dir=config_dir, skip_pip=True))
    user = await hass.auth.async_create_system_user("test", group_ids=["system-admin"])
    token = hass.auth.async_create_access_token(await hass.auth.async_create_refresh_token(user))

    hass.services.async_register("notify", "phone", lambda _: None)
    hass.bus.async_listen("call_service", core.callback(lambda event: report(call=dict(event.data))))
    hass.bus.async_listen_once("homeassistant_started", core.callback(lambda _: report(token=token)))
    return await hass.async_run()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=runner.create_event_loop) as loop:
        sys.exit(loop.run(main(sys.argv[1])))
