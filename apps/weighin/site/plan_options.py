"""A plan's options on the command line."""

from argparse import ArgumentParser
from collections.abc import Iterable, Mapping
from typing import Any

from weighin.analysis.planning.options import OPTIONS, read_option
from weighin.errors import InputError


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_option(parser: ArgumentParser, name: str, default: object = None) -> None:
    option = OPTIONS[name]
    notes = [f"{option.label}: {option.meaning[0].lower()}{option.meaning[1:]}"]
    notes += [option.limits] * (option.kind is not str)
    notes += [f"default: {default}"] * (default is not None)
    nargs = "+" if option.values > 1 else 1
    metavar = "NAME" if option.kind is str else "N"
    parser.add_argument(_flag(name), nargs=nargs, metavar=metavar, help="; ".join(notes))


def given_options(parsed: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    given = {}
    for name in names:
        if (words := parsed[name]) is not None:
            try:
                given[name] = read_option(name, " ".join(words))
            except InputError as error:
                raise InputError(f"{_flag(name)}: {error}") from error
    return given
