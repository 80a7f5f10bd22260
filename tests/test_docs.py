"""The examples in the README, the docs and `--help`. docs/architecture.md says which of them are run."""

import re
import shlex
import signal
from collections.abc import Iterator
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from sprouts.jobs.cli import commands
from sprouts.solver_core import Game, NotationError

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MOST_SPOTS = 12
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|^\n((?: {4}[^\n]*\n)+)", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^ *(?:\$ )?(?:scripts/)?sprouts (.*)", re.MULTILINE)


def command_lines(text: str) -> Iterator[list[str]]:
    """The arguments of each `sprouts` line, up to a comment or to what a shell would take over."""
    for line in COMMAND.findall(text.replace("\\\n", "")):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        yield words[: next((at for at, word in enumerate(words) if word[:1] in "|&;<>"), None)]


def respelled(text):
    """With each position in the canonical spelling, which may change with the keys."""

    def canonical(word):
        try:
            return Game("sprouts", False).read(word[0]).text
        except NotationError:
            return word[0]

    return re.sub(r"(?<!\S)[\w*.|+@-]*[AaZz][\w*.|+@-]*(?!\S)", canonical, text)


def commands_under(group, path=()):
    yield path, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands_under(command, (*path, name))


COMMANDS = dict(commands_under(commands.sprouts))


def check_usage(arguments):
    """Gives the command's path. Words that a shell would fill in leave only the names of the options to check."""
    path = max((path for path in COMMANDS if tuple(arguments[: len(path)]) == path), key=len)
    command, rest = COMMANDS[path], arguments[len(path) :]
    options = {name for option in command.get_params(click.Context(command)) for name in option.opts}
    if not command.context_settings.get("ignore_unknown_options"):
        assert {word.partition("=")[0] for word in rest if word.startswith("--")} <= options, arguments
    if not {"--help", "--version"} & set(rest):
        assert not isinstance(command, click.Group) or command.invoke_without_command, arguments
        if not any("$" in word or word.isupper() for word in rest):
            command.make_context("sprouts", rest)
    return path


def is_quick(arguments, unwritten):
    starts = [int(found[1]) for word in arguments if (found := re.fullmatch(r"(?:\d+-)?(\d+)", word))]
    outside = any(word.startswith(("/", "~", "..", "$")) for word in arguments)
    return (
        max(starts, default=0) <= MOST_SPOTS
        and not outside
        and not {"--workers", "--address", "play", *unwritten} & set(arguments)
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command in this process, in an empty folder. Gives its standard output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPROUTS_DB", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(signal, "setitimer", lambda *_: None)

    def call(arguments, status=0):
        result = CliRunner().invoke(commands.sprouts, arguments, catch_exceptions=False)
        assert result.exit_code == status, (arguments, result.stderr)
        return result.stdout

    return call


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_examples(name, run):
    unwritten = set()
    for kind, fenced, indented in BLOCK.findall(PAGES[name]):
        if kind == "python":
            exec(compile(fenced, name, "exec"), {})
        elif kind == "console":
            for line, shown in re.findall(r"^(\$ .*)\n((?:(?!\$ ).*\n)*)", fenced, re.MULTILINE):
                (arguments,) = command_lines(line)
                output = run(arguments, 75 if line.endswith("# exits 75") else 0)
                pattern = ".*".join(map(re.escape, respelled(shown).split("...")))
                assert re.fullmatch(pattern, respelled(output), re.DOTALL), output
        else:
            for arguments in command_lines(fenced or indented):
                check_usage(arguments)
                if name == "README.md" and is_quick(arguments, unwritten):
                    run(arguments)
                else:
                    unwritten.update(word for word in arguments if Path(word).suffix)


def test_the_readme_has_examples_that_are_run():
    assert sum(is_quick(arguments, ()) for arguments in command_lines(PAGES["README.md"])) >= 3


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_every_help_has_an_example(path, run):
    examples = run([*path, "--help"]).partition("Examples:")[2]
    assert path in [check_usage(arguments)[: len(path)] for arguments in command_lines(examples)]
