"""Writes the generated parts of the manual: python scripts/build_manual.py

man/ and completions/ come from the commands, and the table of plans from `jobs/plan.py`.
"""

import inspect
import re
from collections.abc import Iterable
from pathlib import Path

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from ncdcli import __version__
from ncdcli.cli.main import ncd
from ncdcli.cli.parser import Command
from ncdcli.jobs.plan import TABLE, Plan

ROOT = Path(__file__).parent.parent
SHELLS = {"ncd.bash": BashComplete, "_ncd": ZshComplete, "ncd.fish": FishComplete}
STATUSES = {
    "0": "Success.",
    "1": "Bad data or a failure, including a file that could not be read and was passed over.",
    "2": "Wrong usage.",
    "130, 143": "Stopped by Ctrl-C, or by SIGTERM.",
    "141": "The reader of the output closed the pipe.",
}
ENVIRONMENT = {
    "NUMBA_CACHE_DIR": "Where compiled kernels are kept. By default that is beside the package, "
    "or else in the user's cache folder. A cache that cannot be written is still read.",
    "NCD_START_METHOD": "How worker processes start: fork (the default on Linux) or spawn.",
    "NO_COLOR": "If set, tables and trees have no colour.",
}


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"(?m)^\.", r"\\&.", escaped)


def definitions(heading: str, entries: Iterable[tuple[str, str]]) -> list[str]:
    return [heading, *(f".TP\n\\fB{roff(term)}\\fR\n{roff(text)}" for term, text in entries)]


def options(context: click.Context) -> list[str]:
    """In the sections that the help has."""
    command = context.command
    if not isinstance(command, Command):
        records = (option.get_help_record(context) for option in command.get_params(context))
        return definitions(".SH OPTIONS", filter(None, records))
    lines = [".SH OPTIONS"]
    for title, records in command.help_sections(context):
        lines += definitions(f'.SS "{roff(title)}"', records)
    return lines


def page(context: click.Context) -> str:
    command, name = context.command, context.command_path.replace(" ", "-")
    prose, _, examples = inspect.cleandoc(command.help or "").partition("\b\n")
    summary, *paragraphs = prose.strip().split("\n\n")
    commands = {key: sub.get_short_help_str(100) for key, sub in ncd.commands.items()}
    others = ["ncd"] if context.parent else [f"ncd-{key}" for key in commands]
    lines = [
        f'.TH {roff(name.upper())} 1 "" "ncd {__version__}" "User Commands"',
        ".nh\n.ad l",
        f".SH NAME\n{roff(name)} \\- {roff(summary[0].lower() + summary[1:-1])}",
        f".SH SYNOPSIS\n\\fB{context.command_path}\\fR",
        roff(" ".join(command.collect_usage_pieces(context))),
        ".SH DESCRIPTION",
        "\n.PP\n".join(map(roff, [summary, *paragraphs])),
        *([] if context.parent else definitions(".SH COMMANDS", commands.items())),
        *options(context),
        ".SH EXAMPLES\n.nf",
        *(roff(line.strip()) for line in examples.splitlines()[1:]),
        ".fi",
        *definitions('.SH "EXIT STATUS"', STATUSES.items()),
        *definitions(".SH ENVIRONMENT", ENVIRONMENT.items()),
        '.SH "SEE ALSO"',
        ",\n".join(f"\\fB{roff(other)}\\fR(1)" for other in others),
    ]
    return "\n".join(lines) + "\n"


def plan_cell(plan: Plan) -> str:
    return ", ".join(f"`{part}`" for part in plan if part)


def with_plans(manual_page: str) -> str:
    rows = [["Job", "Text, and other data", "Source code", "DNA and proteins"], ["---"] * 4]
    rows += [[job.value, *map(plan_cell, plans)] for job, plans in TABLE.items()]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return re.sub(r"(?<=<!-- the plan -->\n)(\|.*\n)*", table, manual_page)


def files() -> dict[Path, str]:
    top = click.Context(ncd, info_name="ncd", **ncd.context_settings)
    contexts = [top, *(click.Context(sub, top, key) for key, sub in ncd.commands.items())]
    pages = {ROOT / "man" / f"{c.command_path.replace(' ', '-')}.1": page(c) for c in contexts}
    scripts = {
        name: kind(ncd, {}, "ncd", "_NCD_COMPLETE").source() for name, kind in SHELLS.items()
    }
    decisions = ROOT / "docs/decisions.md"
    pages[decisions] = with_plans(decisions.read_text())
    return pages | {ROOT / "completions" / name: text for name, text in scripts.items()}


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
