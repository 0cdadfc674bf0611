"""Help pages that say what to type, where Typer would name Python's types."""

from typing import Any

from typer.core import TyperGroup

_WORDS = {"<bool>": "", "<str>": "NAME", "<list[str]>": "NAME"}


class Commands(TyperGroup):
    """A group whose own help, and that of its commands, shows `--json` and `--limit N`."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_values(self, ctx)
        super().format_help(ctx, formatter)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if command := super().get_command(ctx, cmd_name):
            _name_values(command, ctx)
        return command


def _name_values(command: Any, ctx: Any) -> None:
    for parameter in command.get_params(ctx):
        if parameter.param_type_name == "argument":
            parameter.display_type_rich = lambda ctx: None
        elif parameter.metavar is None:
            parameter.metavar = _WORDS.get(parameter.display_type(ctx), "N")
