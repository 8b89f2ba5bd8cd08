"""What the host has chosen, and the Streamlit settings that follow from it."""

import math
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from stackviz.errors import SettingError

LOOPBACK = "127.0.0.1"
THEME = Path(__file__).parents[1] / "theme.toml"
UPLOAD_MB = 1024  # the reader's limit; importing it from there would hold up the first paint

# Streamlit's defaults suit a public demo. These hold whatever a config file or a flag says.
FIXED = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,  # to print it, Streamlit may ask an outside service for our address
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,  # no e-mail prompt and no offers; we open the browser ourselves
}


@dataclass(frozen=True)
class Hosting:
    """Each field is read from the environment variable of its name, such as STACKVIZ_QUOTA_MB."""

    workspace: Path | None = None
    shared: bool = False
    scheduler: str | None = None
    quota_mb: float = 200
    expiry_hours: float = 24
    visitors: int = 100
    active_visitors: int = 20
    memory_mb: float = 2000
    compute_minutes: float = 20

    @classmethod
    def from_environment(cls) -> Self:
        """The host's choices. Raises `SettingError` with the name of a variable that is wrong."""
        workspace = _variable("workspace")
        return cls(
            workspace=Path(workspace) if workspace else None,
            shared=_switch("shared"),
            scheduler=_variable("scheduler") or None,
            quota_mb=_amount("quota_mb", cls.quota_mb),
            expiry_hours=_amount("expiry_hours", cls.expiry_hours),
            visitors=math.ceil(_amount("visitors", cls.visitors)),
            active_visitors=math.ceil(_amount("active_visitors", cls.active_visitors)),
            memory_mb=_amount("memory_mb", cls.memory_mb),
            compute_minutes=_amount("compute_minutes", cls.compute_minutes),
        )

    def streamlit_options(self) -> dict[str, Any]:
        """By dotted name. A visitor's upload leaves room in the quota for what is derived from it."""
        upload = min(UPLOAD_MB, math.ceil(self.quota_mb / 4)) if self.shared else UPLOAD_MB
        theme = tomllib.loads(THEME.read_text(encoding="utf-8"))
        return {**dict(_dotted(theme)), **FIXED, "server.maxUploadSize": upload}


def _variable(name: str) -> str:
    return os.environ.get(f"STACKVIZ_{name.upper()}", "").strip()


def _switch(name: str) -> bool:
    text = _variable(name).lower()
    if text in ("", "0", "false", "no", "off"):
        return False
    if text in ("1", "true", "yes", "on"):
        return True
    raise SettingError(f"STACKVIZ_{name.upper()} must be 1 or 0; got {text!r}.")


def _amount(name: str, default: float) -> float:
    text = _variable(name)
    try:
        amount = float(text or default)
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise SettingError(f"STACKVIZ_{name.upper()} must be a number above 0; got {text!r}.")
    return amount


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
