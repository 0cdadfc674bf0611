"""Checked settings for a model, which reach it from the command line as untyped values."""

import math
from collections.abc import Collection, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Self

from graphdb.errors import InputError


def between(default: Any, lowest: float, highest: float = math.inf) -> Any:
    """A numeric setting, or a tuple of them, with its bounds included."""
    return field(default=default, metadata={"bounds": (lowest, highest)})


def one_of(default: str, choices: Collection[str]) -> Any:
    """A setting that takes one of a few names."""
    return field(default=default, metadata={"choices": choices})


def fixed(value: Any) -> Any:
    """In a subclass, a setting that users can no longer change."""
    return field(default=value, init=False)


@dataclass(frozen=True)
class Settings:
    """Subclasses give each setting a default, whose type a user's value must have."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each choice of a setting called `preset`, the values of settings that are not given."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        values = {**cls.presets.get(str(values.get("preset")), {}), **values}
        known = {setting.name: setting for setting in fields(cls) if setting.init}
        if unknown := sorted(set(values) - set(known)):
            raise InputError(f"This model has no setting '{unknown[0]}'; it has {', '.join(known)}.")
        return cls(**{name: _checked(known[name], value, known[name].default) for name, value in values.items()})

    def to_json(self) -> dict[str, Any]:
        """The values that `of` takes, as JSON's types."""
        values = {setting.name: getattr(self, setting.name) for setting in fields(self) if setting.init}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def _checked(setting: Field, value: Any, example: Any) -> Any:
    """The value, if it is of the example's type and within the setting's bounds or choices."""
    lowest, highest = setting.metadata.get("bounds", (-math.inf, math.inf))
    bounds = f"of {lowest:g} or more" if highest == math.inf else f"from {lowest:g} to {highest:g}"
    match example:
        case tuple():
            if isinstance(value, list | tuple) and value:
                return tuple(_checked(setting, item, example[0]) for item in value)
            wanted = f"a list such as {list(example)}"
            valid = False
        case bool():
            wanted = "true or false"
            valid = isinstance(value, bool)
        case int():
            wanted = f"a whole number {bounds}"
            valid = type(value) is int and lowest <= value <= highest
        case float():
            wanted = f"a number {bounds}"
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            valid = is_number and math.isfinite(value) and lowest <= value <= highest
        case _:
            wanted = "a name"
            valid = isinstance(value, str)
    if not valid:
        raise InputError(f"The setting {setting.name} takes {wanted}, not {value!r}.")
    choices = setting.metadata.get("choices")
    if choices and value not in choices:
        raise InputError(f"The setting {setting.name} cannot be '{value}'. Choose from {', '.join(choices)}.")
    return value
