"""The environment variables that take one of a few values."""

import os

_CHOICES = {
    "XGPU_PRECISION": ("f64", "f32"),
    "XGPU_FALLBACK": ("warn", "allow", "error"),
    "XGPU_FUSION": ("auto", "off", "always"),
    "XGPU_PROFILE": ("native", "baseline"),
}


def setting(name: str) -> str:
    """The value of an environment variable; the first choice when it is unset or empty."""
    choices = _CHOICES[name]
    value = os.environ.get(name) or choices[0]
    if value.lower() not in choices:
        raise ValueError(f"{name}={value!r} is not one of {', '.join(choices)}")
    return value.lower()


def check_settings() -> None:
    """Refuse a misspelt value at first use, and not whenever it comes to matter."""
    for name in _CHOICES:
        setting(name)
