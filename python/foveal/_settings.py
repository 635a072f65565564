"""What downloads and streams share."""

import os
import re


def timeout() -> int:
    """How many seconds a server may stay silent."""
    text = os.environ.get("FOVEAL_TIMEOUT", "")
    return int(text) if text.isdecimal() and 0 < int(text) <= 86400 else 30


def without_password(url: str) -> str:
    return re.sub(r"^(\w+://[^/:]*):[^/]*@", r"\1@", url)
