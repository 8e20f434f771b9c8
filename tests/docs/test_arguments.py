"""Commands that the manual gives and no test runs still meet their real parsers."""

import argparse
import importlib.util
import keyword
import os
import re
import sys
from unittest import mock

import pytest
from django.core.management import CommandError, get_commands, load_command_class

from evalsite import cli
from tests.docs.blocks import BLOCKS, NOT_RUN, PAGES, ROOT, Block, name_of, prose_of


class Parsed(BaseException):
    """Stops a program as soon as it has read its arguments."""


def parser_of(name):
    if name in cli.COMMANDS:
        parser = argparse.ArgumentParser(name)
        module = name.replace("-", "_") + "_" * keyword.iskeyword(name)
        importlib.import_module(f"evalsite.commands.{module}").add_arguments(parser)
        return parser
    return load_command_class(get_commands()[name], name).create_parser("counterproof", name)


def parse_benchmark(name, arguments):
    module, parse = importlib.import_module(name), argparse.ArgumentParser.parse_args
    if not hasattr(module, "argparse"):
        assert arguments == [], f"{name} takes no arguments"
        return

    def parse_and_stop(parser):
        raise Parsed(parse(parser))

    with (
        mock.patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        mock.patch.object(sys, "argv", [name, *arguments]),
        mock.patch.dict(os.environ),
        pytest.raises(Parsed) as stop,
    ):
        module.main()
    for setting in getattr(stop.value.args[0], "settings", []):
        assert setting in module.SETTINGS


def parse(words):
    """It may come after another program's words, as in `docker compose exec web counterproof signin`."""
    for at, word in enumerate(words):
        if word in ("counterproof", ".venv/bin/counterproof") and (rest := words[at + 1 :]):
            return parser_of(rest[0]).parse_args(rest[1:])
        if word == "-m" and words[at + 1].startswith("benchmarks."):
            return parse_benchmark(words[at + 1], words[at + 2 :])
        if word == "-c" and words[at - 1] == "sh":
            return [parse(inner) for inner in Block(ROOT, 0, "sh", words[at + 1]).commands()]
        if word.startswith("scripts/"):
            assert os.access(ROOT / word, os.X_OK)
    return None


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.is_excused], ids=str)
def test_a_block_that_is_not_run_is_parsed(block):
    if block.language == "python":
        compile(block.text, str(block), "exec")
    else:
        for words in block.commands():
            parse(words)


def test_every_excuse_is_needed():
    assert [marker for marker in NOT_RUN if not any(marker in block.text for block in BLOCKS)] == []


@pytest.mark.parametrize(
    "line",
    [
        "docker compose exec web counterproof signin --no-such-option",
        "sh -c 'true && counterproof restore'",
        "python -m benchmarks.speed --workers many",
    ],
)
def test_a_wrong_argument_is_noticed(line):
    (words,) = Block(ROOT, 0, "sh", line).commands()
    with pytest.raises((SystemExit, CommandError)):
        parse(words)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_in_the_prose_have_the_options_that_it_gives_them(page):
    prose = prose_of(page).replace("`counterproof certificate 1`", "")  # a certificate's first line
    for name, rest in re.findall(r"`counterproof ([a-z][a-z-]*)([^`]*)`", prose):
        known = re.findall(r"--[a-z-]+", parser_of(name).format_usage())
        assert [option for option in re.findall(r"--[a-z-]+", rest) if option not in known] == [], name
    for name in re.findall(r"`python -m ([\w.]+)", prose):
        assert name.startswith("tf2onnx") or importlib.util.find_spec(name)


def test_the_page_of_commands_has_each_of_them():
    assert [
        name for name in cli.COMMANDS if f"`counterproof {name}" not in prose_of(ROOT / "docs/commands.md")
    ] == []
