"""`sprouts play`: the game in text, and the server with its guards."""

import http.client
import json
import signal
import socket
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest

from drawn_games import new_match
from sprouts import jobs
from sprouts.jobs.diagrams.record import Record, read_move, read_record
from sprouts.jobs.playing.server import MOST_BODY_BYTES, serving
from sprouts.jobs.playing.table import Table
from support import PATIENCE, json_lines


def test_a_dialogue_in_text(sprouts):
    """The player takes each hint, and so wins 5 spots. The solver's moves come on standard output."""
    process = sprouts.start("play", 5, "--text", "--json")

    def ask(line):
        print(line, file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    event = json.loads(process.stdout.readline())
    while read_record(event["record"]).diagram.position.lives:
        event = ask(ask("hint")["move"])
        if read_record(event["record"]).diagram.position.lives:
            event = json.loads(process.stdout.readline())
            assert (event["kind"], event["basis"]) == ("answer", "proved")
    assert json.loads(process.stdout.readline())["winner"] == "I"
    assert f"The record: {event['record']}" in sprouts.finish(process)[1]
    assert not list(sprouts.folder.iterdir())


def test_standard_output_has_only_the_answers(forked):
    out, err = forked.run("play", 1, "--text", stdin="\ufeff# a loop\r\n\r\n1. 1 (2) 1\r\n")
    assert str(read_record(f"1+ 1(2)1 {out}")) == f"1+ 1(2)1 {out.strip()}"
    assert "(proved)" in err and "The solver wins" in err
    assert forked.run("play", "1-", "--text", "--second")[0] == "1(2)1\n"


def test_ctrl_c_in_text_gives_the_record(sprouts):
    process = sprouts.start("play", 3, "--text", "--second")
    move = process.stdout.readline()
    process.send_signal(signal.SIGINT)
    process.wait(PATIENCE)
    assert f"The record: 3+ {move}" in sprouts.finish(process, status=75)[1]


def test_a_refused_move_loses_nothing(forked):
    out, _ = forked.run("play", 3, "--text", "--two-players", "--json", stdin="1-9\nundo\n1 2\n4-4\n1-3\nundo\nshow\n")
    events = json_lines(out)
    assert [event["kind"] for event in events[1:]] == ["refusal", "refusal", "move", "refusal", "move", "note", "note"]
    assert events[4]["text"] == "move 2, 4(5)4: a loop needs two lives, and 4 has one"
    assert events[-1]["text"] == "3+ 1(4)2\n  a region: 3 with 3 lives; 1,2 with 2 lives; 4 with 1 life"
    assert "The record: 3+\n" in forked.run("play", 3, "--text", stdin="pass\n", status=2)[1]


@pytest.mark.parametrize("text", ["1(5)1[2]", "1-1[2]", " 1 1 [2] ", "1()1[2]", "1. 1(5)1[2] # a loop"])
def test_ways_to_type_a_move(text):
    assert read_move(Record.start(4, False).diagram, text) == read_record("4+ 1(5)1[2]").curves[0]


def test_undo_writes_out_a_move_that_only_a_later_one_made_clear():
    with pytest.raises(jobs.InputError, match="ambiguous"):
        read_record("5- 1(6)1[2] 1(7)6")
    record = "5- 1(6)1[2] 1(7)6 2(8)7"
    left = jobs.play(record, lines=["undo"], two_players=True, on_event=lambda _: None).record
    assert read_record(left).diagram.position.text == read_record(record).diagrams[2].position.text


def test_a_seed_repeats_a_game():
    records = [jobs.play(9, lines=["1-2"], seed=seed, on_event=lambda _: None).record for seed in (1, 1)]
    assert records[0] == records[1]
    assert len(read_record(records[0]).moves) == 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["0"], "from 1 to 60"),
        (["61+"], "at most 60"),
        (["9" * 5000], "at most 60"),
        (["0*3.AB|AB"], "neither a file nor a game record"),
        (["3+ 1(5)2"], "the new spot must be 4"),
        (["3+", "--misere"], "write 3-"),
        (["--port", 70_000], "--port must be"),
        (["--text", "--port", 8000], "no --port"),
        (["--two-players", "--second"], "makes no move"),
        (["--think", 0], "more than zero"),
    ],
)
def test_refused_commands(forked, arguments, reason):
    assert reason in forked.refusal("play", *arguments)


def request(address, body=None, path=None, **headers):
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=PATIENCE)) as connection:
        headers = {"Origin": f"http://{parts.netloc}", **headers} if body is not None else headers
        text = json.dumps(body) if isinstance(body, dict) else body
        sent = {name.replace("_", "-"): value for name, value in headers.items() if value}
        connection.request("GET" if body is None else "POST", path or f"{parts.path}game", text, sent)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def test_the_command_serves_on_loopback_until_it_is_stopped(sprouts):
    process = sprouts.start("play", 3, "--misere", "--no-browser")
    address = process.stdout.readline().strip()
    listening = [each.laddr for each in psutil.Process(process.pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", urlsplit(address).port)]
    assert request(address, {"do": "type", "version": 1, "move": "1-2"})[0] == 200
    process.send_signal(signal.SIGINT)
    assert "The record: 3- 1(4)2\n" in sprouts.finish(process)[1]


def test_a_port_in_use(forked):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in forked.run("play", "--port", port, "--no-browser", status=1)[1]


def test_the_server_refuses_what_is_not_its_own_pages_request():
    move = {"do": "type", "version": 1, "move": "1-2"}
    stroke = {"do": "draw", "version": 1, "radius": 14, "reach": 20}
    new = {"do": "new", "version": 1, "misere": False, "terms": {}}
    with closing(new_match(Record.start(3, False))) as match, serving(Table(match), 0) as address:
        for status, body, options in [
            (403, None, {"path": "/"}),
            (403, move, {"path": "/guess/game"}),
            (403, None, {"path": "/%C3%A9/"}),
            (400, None, {"Host": "rebound.test"}),
            (403, move, {"Origin": "http://other.test"}),
            (403, move, {"Origin": None}),
            (403, None, {"Origin": "null"}),
            (413, "", {"Content_Length": str(MOST_BODY_BYTES + 1)}),
            (400, "{", {}),
            (400, b'{"do": "type", "version": 1, "move": "\xff"}', {}),
            (400, "[" * 100_000, {}),
            (400, {**stroke, "points": [[0, 0]] * 4001}, {}),
            (400, {**stroke, "points": [[0, 0], [1e300, 0]]}, {}),
            (400, {**new, "game": 3, "terms": {"level": "best"}}, {}),
        ]:
            assert request(address, body, **options)[0] == status, (body, options)
        for body, reason in [
            ({**move, "version": 0}, "had changed"),
            ({**new, "game": 1000}, "from 1 to 60"),
            ({"do": "ask", "version": 1, "what": "answer"}, "not the solver's turn"),
            ({**stroke, "points": [[0, 0], [0, 0]]}, "too small"),
        ]:
            assert reason in json.loads(request(address, body)[1])["reply"]["refusal"]
        assert str(match.record) == "3+"
        status, _, headers = request(address, path=urlsplit(address).path)
        assert (status, headers["Content-Security-Policy"].split("; ")[0]) == (200, "default-src 'none'")
        assert json.loads(request(address, move)[1])["record"] == "3+ 1(4)2"
        assert "solver's turn" in json.loads(request(address, {**move, "version": 2})[1])["reply"]["refusal"]
