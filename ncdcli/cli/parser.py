"""Options and commands on top of click: how they are read, shown in the help and spelt again."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import click

from ncdcli.core.errors import UsageError

_TEXT_COLUMN = 25  # of the help. Most options fit before it, and 53 of 80 columns are left


class Suggested(click.types.StringParamType):
    """Free text, with words for the shell to complete."""

    def __init__(self, choices: Sequence[str]) -> None:
        self.choices = choices

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return click.Choice(self.choices).shell_complete(ctx, param, incomplete)


class Listed(click.types.StringParamType):
    """Values with commas between them."""

    def __init__(self, part: click.ParamType[Any]) -> None:
        self.part = part

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return tuple(self.part(part.strip(), param, ctx) for part in value.split(",") if value)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return self.part.shell_complete(ctx, param, incomplete)


class Option(click.Option):
    """An option as the help shows it, such as `-o, --output FILE`. With no value it is a flag.

    The help states its `default`. To type that value is the same as to leave the option out, so
    the default must be the job's own in every case. It `needs` another option, or `excludes` some,
    by their names. `why` ends the message that refuses those.
    """

    def __init__(
        self,
        usage: str,
        help: str,
        type: click.ParamType[Any] | None = None,
        *,
        name: str | None = None,
        default: object = None,
        repeats: bool = False,
        required: bool = False,
        needs: str | None = None,
        excludes: Collection[str] = (),
        why: str = "",
    ) -> None:
        flags = usage.replace(", ", " ").split()
        metavar = None if flags[-1].startswith("-") else flags.pop()
        # click would keep only the last of several values, in silence. `given` sees them all.
        super().__init__(
            [*flags, name] if name else flags,
            type=type,
            is_flag=None if metavar else True,
            multiple=True,
            required=required,
            metavar=metavar,
            help=help,
        )
        self.usage, self.stated_default, self.repeats = usage, default, repeats
        self.needs, self.excludes, self.why = needs, excludes, why
        self.flag = max(self.opts, key=len)
        self.names_file = isinstance(type, click.Path)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        sentences = [str(self.help)]
        kind = self.type.part if isinstance(self.type, Listed) else self.type
        if isinstance(kind, click.Choice):
            sentences.append(f"Choose from {', '.join(kind.choices)}.")
        if self.stated_default is not None:
            sentences.append(f"[default: {self.words(self.stated_default)[-1]}]")
        return self.usage, " ".join(sentences)

    def given(self, values: Sequence[Any]) -> Any:
        """What the typed values come to, or `None`. Only a file counts again if repeated."""
        if self.repeats and self.names_file:
            return tuple(values) or None
        if self.repeats and isinstance(self.type, Listed):
            values = [part for parts in values for part in parts]
        if self.stated_default == "auto":  # it gives way to what -v says that it stands for
            values = [value for value in values if value != "auto"]
        distinct = tuple(dict.fromkeys(values))
        if self.repeats:
            return distinct or None
        if len(distinct) > 1:
            flags = "/".join([self.flag, *self.secondary_opts])
            raise click.UsageError(f"{flags} is given twice, and takes one value")
        return next((value for value in distinct if value != self.stated_default), None)

    def offers(self, value: object) -> bool:
        choices = getattr(self.type, "choices", None)
        return choices is None or str(value).partition(":")[0] in choices  # as in gzip:9

    def words(self, value: Any) -> list[str]:
        """The arguments that give this value."""
        if self.is_flag:
            return self.opts[:1] if value else self.secondary_opts
        parts = list(map(str, value if isinstance(value, tuple | list) else [value]))
        texts = parts if self.repeats else [",".join(parts)]
        return [word for text in texts for word in (self.opts[0], text)]


class Command(click.Command):
    """A command whose options come in sections, each with a title."""

    def __init__(
        self,
        name: str,
        callback: Callable[..., None],
        arguments: Sequence[click.Argument],
        sections: Mapping[str, Sequence[Option]],
    ) -> None:
        self._sections = sections
        self.options = {str(x.name): x for section in sections.values() for x in section}
        params = [*arguments, *self.options.values()]
        super().__init__(name, callback=callback, params=params, help=callback.__doc__)

    def given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The options that were typed, in order. A job's own defaults fill in the rest."""
        typed = {name: self.options[name].given(x) for name, x in values.items()}
        given = {name: value for name, value in typed.items() if value is not None}
        for name in given:
            option = self.options[name]
            if option.needs and option.needs not in given:
                needed = self.options[option.needs]
                raise UsageError(f"{option.flag} does not apply without {needed.flag}")
            if clashes := [self.options[other] for other in option.excludes if other in given]:
                raise UsageError(f"{clashes[0].flag} does not apply to {option.flag}{option.why}")
        return given

    def words(self, given: Mapping[str, Any], chosen: Mapping[str, Any]) -> list[str]:
        """The arguments for the given options, and then for each choice that could be added.

        Files are left out, like the inputs, since they are named again.
        """
        settled = set(given).union(*(self.options[name].excludes for name in given))
        added = {
            name: chosen[name]
            for name, option in self.options.items()
            if name not in settled and chosen.get(name) is not None and option.offers(chosen[name])
        }
        values = {name: x for name, x in given.items() if not self.options[name].names_file} | added
        return [word for name in values for word in self.options[name].words(values[name])]

    def help_sections(self, ctx: click.Context) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Each title, with the usage and the text of its options. `--help` itself comes last."""
        *_, last = self._sections
        for title, options in self._sections.items():
            records = [option.get_help_record(ctx) for option in options]
            if title == last:
                records.append(("-h, --help", "Show this help."))
            yield title, records

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, records in self.help_sections(ctx):
            formatter.write(f"\n{title}:\n")
            for usage, text in records:
                formatter.write(_entry(usage, text, formatter.width))


def _entry(usage: str, text: str, width: int) -> str:
    """An option beside its text. click would break a line inside `--unknown-below`."""
    unbroken = text.replace("[default: ", "[default:\0")
    lines = textwrap.wrap(unbroken, width - _TEXT_COLUMN, break_on_hyphens=False)
    margin = "\n" + " " * _TEXT_COLUMN
    head = f"  {usage}  "
    head = head.ljust(_TEXT_COLUMN) if len(head) <= _TEXT_COLUMN else head.rstrip() + margin
    return head + margin.join(lines).replace("\0", " ") + "\n"
