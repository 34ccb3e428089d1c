"""A model's settings as plain data, for the record."""

from types import SimpleNamespace
from typing import Any

from lmcourse.models.loglinear.templates import name_of


def settings_of(model: Any) -> dict[str, Any]:
    """What one of the package's models was trained with, and so were the models that it holds."""
    family = type(model).__name__
    if family == "Mixture":
        return {"class": family, "models": [settings_of(part) for part in model.models]}
    if family == "CacheLM":
        return {"class": family, "window": model.window, "model": settings_of(model.model)}
    return as_data(model, model.chosen)


def as_data(model: object, chosen: SimpleNamespace) -> dict[str, Any]:
    """The model's class, and the settings that were chosen for it."""
    settings = {"class": type(model).__name__, **vars(chosen)}
    if "templates" in settings:
        settings["templates"] = [name_of(template) for template in chosen.templates]
    return settings
