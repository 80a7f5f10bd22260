"""Certificates written by hand against each guard of the small checker, and files as people save them."""

import gzip
import re
import subprocess

import pytest

from support import ROOT

EXAMPLES = re.findall(r"```certificate\n(.*?)```", (ROOT / "docs/certificate.md").read_text("utf-8"), re.DOTALL)

# True records that the forgeries start from.
STAR_TWO = "tree 2 0 0 0 1\n"
USES_PORT = "tree 2 1 0\n"
# The land `1` has one move, which ends the game.
LOOP = "draw 0  0 0 0 0 0 0 0"
JOIN = "draw 0  0 0 0 0 1 0 0"
LABEL = "label 0 0  0 0 0 0"
ONE = f"land 0 1\nfact 0 1 1 {LABEL}\n{LOOP} by\n"
MISERE_ONE = ONE.replace("fact 0 1", "fact 0 0")
SMALL_ONE = f"small 0 1 1\n{LOOP}\n"
SMALL_PORT = f"{USES_PORT}small 0 2[0] 2\n{JOIN}\n"
SHRINK = "rewrite 0 0  0 0 0 0"
# Tree 3 has a port, but plays as *1.
PORT_FROM_NOTHING = "tree 2 0 1 1 0\ntree 3 0 0 0 2\ntree 4 0 0 1 1 0 2\nsum 1 1 0\nsum 2 1 4\nsum 3 1 0\n"
TRUE_CLAIM = "claim ! loss by\n"

# What is wrong, and the records, of which the last line must fail.
NORMAL = [
    ("expected a record", "lemma 0"),
    ("expected a number", "tree 2x"),
    ("expected a number", "tree -2"),
    ("expected a number", "claim ! draw by"),
    ("a number is too large", f"tree {2**64 + 2}"),
    ("a number is too large", f"claim 0*{2**32} loss by"),
    ("the line has extra words, or does not end in LF or CRLF", "land 0 1 1"),
    ("the line has extra words, or does not end in LF or CRLF", "land 0 1\rland 1 0"),
    ("the line is not plain uncompressed ASCII", "land 0\N{NO-BREAK SPACE}1"),
    ("the record is out of order", "tree 1"),
    ("the record is out of order", f"{ONE}fact 0 0 1"),
    ("the record is out of order", f"{ONE}land 0 0"),
    ("the record is out of order", f"{SMALL_ONE}rule 0 1 ! 1 {SHRINK} and"),
    ("there is no claim", "end 0"),
    ("the number of claims is wrong", f"{TRUE_CLAIM}end 2"),
    ("there is text after the end", f"{TRUE_CLAIM}end 1\nclaim 0 win"),
    ("the certificate is cut off", TRUE_CLAIM.strip()),
    ("the certificate is cut off", f"land 0 1\nfact 0 0 1 {LABEL}"),
    # Positions.
    ("expected a spot", "land 0 1..1"),
    ("expected a spot", "land 0 10"),
    ("expected a spot", "land 0 13"),
    ("expected a spot", "land 0 @1"),
    ("expected a number", "land 0 1111@"),
    ("a region has too many handles or crosscaps", "land 0 1111@-100"),
    ("expected a spot", "land 0"),
    ("an isolated spot must be a boundary by itself", "land 0 01"),
    ("an isolated spot must be a boundary by itself", "claim 0*0[0] loss by"),
    ("a letter shows only once", "land 0 1A|1A|1A"),
    ("a bracket is not closed", "land 0 Z(1"),
    ("there is no such port", "small 0 2[16] 0"),
    ("a port shows twice", "small 0 2[0]|2[0] 0"),
    ("a region has too many isolated spots", "land 0 0*100000000.0"),
    ("a land has too many names", "land 0 " + "aa" * 60_001),
    ("this position may not have ports", "land 0 2[0]"),
    ("this position may not have ports", "claim 2[0] win"),
    ("this position may not have ports", "fact 0 1 2[0]"),
    ("this must be one land", "land 0 1+1"),
    ("this must be one land", "small 0 2 0"),
    # Moves: each would win, or seem to, if it were allowed.
    ("there is no such move", f"claim 21 win {LOOP} by"),
    ("there is no such move", "claim a1a2 win draw 0  0 0 0 0 2 0 0 by"),
    ("there is no such move", "claim 0 win draw 0  0 0 0 1 0 0 0 by"),
    ("there is no such move", "claim 0*2 win draw 0  0 1 0 1 0 0 0 by"),
    ("there is no such move", "claim 0*3 win draw 0  0 0 0 2 0 0 0 by"),
    ("there is no such move", "claim 0*2.1 win draw 0  0 0 0 2 0 0 0 by"),
    ("there is no such move", "claim 0*2 win draw 0  0 0 0 0 0 2 0 by"),
    ("there is no such move", "claim 0*2 win draw 0  0 0 0 0 0 0 1 by"),
    ("there is no such move", "claim 0*2 win draw 0  0 0 0 1 0 1 0 by"),
    ("there is no such move", "claim 0*2 win draw 0  0 0 0 1 0 0 1 by"),
    ("there is no such move", "claim 0*2 win draw 0  0 0 1 0 1 0 0 by"),
    ("there is no such move", "claim 0.1 win draw 0  0 0 0 0 0 2 0 by"),
    ("there is no such move", "claim 1.1 win draw 0  0 0 0 0 0 0 2 by"),
    ("there is no such move", "claim 11 win draw 0  0 0 1 0 0 0 0 by"),
    ("there is no such move", "claim 11 win draw 0  0 0 0 0 2 0 0 by"),
    ("there is no such move", "claim 11 win draw 0  1 0 0 0 0 0 0 by"),
    ("a region has too many boundaries", f"claim {'1.' * 64}1 win {LOOP} by"),
    ("the sum has no such land", "claim 1 win draw 1  0 0 0 0 0 0 0 by"),
    ("the tree has no such option", f"{SMALL_ONE}claim 1 win {SHRINK} pick 1 1 by"),
    ("the sum lacks that tree", "claim ! win pick 1 0 by"),
    ("expected a step, or by", f"claim 1+1 win {LOOP} {LOOP} by"),
    # On a surface: a way past the list, a share for a curve that does not separate, and turns that are not free.
    ("expected a number", f"claim 11@1 win {LOOP} by"),
    ("there is no such move", f"claim 11@1 win {LOOP} 3 0 by"),
    ("there is no such move", f"claim 11@-1 win {LOOP} 3 0 by"),
    ("there is no such move", f"claim 11@-2 win {LOOP} 5 0 by"),
    ("there is no such move", "claim 1.1@1 win draw 0  0 0 0 1 0 0 0 1 0 by"),
    ("there is no such move", "claim 1.1@-1 win draw 0  0 0 0 1 0 0 0 2 0 by"),
    ("there is no such move", "claim 0.1@1 win draw 0  0 0 0 0 0 1 0 2 0 by"),
    ("there is no such move", "claim 1.1@1 win draw 0  0 0 0 0 0 0 1 2 0 by"),
    ("there is no such move", f"claim 1.112@1 win {LOOP} 0 1 by"),
    ("there is no such move", f"claim 1.112@-1 win {LOOP} 1 1 by"),
    ("there is no such move", f"claim 1.112@-1 win {LOOP} 0 2 by"),
    ("there is no such move", f"claim 1.12@-1 win {LOOP} 0 1 by"),
    ("expected a step, or by", f"claim 11 win {LOOP} 1 0 by"),
    # Maps.
    ("the map changes a surface", f"land 0 11\nclaim 11@1 win {LABEL}"),
    ("the map changes a surface", f"land 0 11@2\nclaim 11@-2 win {LABEL}"),
    # Only in a non-orientable region may one boundary turn without the others.
    ("the map changes a spot", "land 0 1a2a1.1b2b21@1\nclaim 1a2a1.12b2b1@1 win label 0 0  0 0 0 0 1 5 1"),
    ("a mirror image is 0 or 1", f"land 0 11@-1\nclaim 11@-1 win {LABEL} 2"),
    ("there is no such land record yet", f"claim 1 win {LABEL} by"),
    ("there is no such region", "land 0 1\nclaim 1 win label 0 0  1 0 0 0"),
    ("a mirror image is 0 or 1", "land 0 1\nclaim 1 win label 0 0  0 2 0 0"),
    ("there is no such boundary", "land 0 1\nclaim 1 win label 0 0  0 0 1 0"),
    ("there is no such corner", "land 0 1\nclaim 1 win label 0 0  0 0 0 1"),
    ("the map has a region twice", "land 0 AB|AB\nclaim AB|AB1 win label 0 0  0 0 0 0  0 0 0 0"),
    ("the map has a boundary twice", "land 0 1.1\nclaim 1.11 win label 0 0  0 0 0 0 0 0"),
    ("the map changes a count of isolated spots", f"{ONE}claim 0.1 win {LABEL} by 0"),
    ("the map changes a count of boundaries", f"{ONE}claim 1.1 win {LABEL} by 0"),
    ("the map changes the length of a boundary", f"{ONE}claim 12 win {LABEL} by 0"),
    ("the map changes a spot", f"land 0 11\nclaim 12 win {LABEL}"),
    ("the map changes a spot", f"land 0 12\nclaim 1A|1A win {LABEL}"),
    ("the map changes a spot", f"{SMALL_PORT}claim 21 win {SHRINK}"),
    ("the map changes a spot", "land 0 121.1222\nclaim 121.1222 win label 0 0  0 1 0 0 1 0"),
    ("the map is not one to one", f"land 0 a1a1\nclaim A1B1|AB win {LABEL}"),
    ("the map is not one to one", f"land 0 a1b1a1b1\nclaim a1b1b1a1 win {LABEL}"),
    # Trees.
    ("there is no such tree yet", "tree 2 0 2"),
    ("there is no such port", "tree 2 65536 0"),
    ("there is no sum of those trees yet", f"{STAR_TWO}sum 2 2 0"),
    ("there is no sum of those trees yet", "claim ! win trade 0 0 1 1 by"),
    ("the tree has an option too many", "sum 1 1 1"),
    ("the tree lacks an option", f"{STAR_TWO}sum 0 2 1"),
    ("the tree lacks an option", "tree 2 1 1\nsum 0 2 0"),
    ("the tree lacks an option", f"{USES_PORT}tree 3 0 2\nsum 0 3 0"),
    ("the pairs have different sums", "claim ! win trade 0 0 1 0 by"),
    ("the sum lacks that tree", "sum 1 1 0\nclaim ! loss trade 1 1 0 0 by"),
    ("this tree may not have ports", f"{USES_PORT}fact 0 1 ! 2"),
    ("this tree may not have ports", f"{USES_PORT}rule 0 1 ! 2"),
    ("this tree may not have ports", f"{PORT_FROM_NOTHING}claim ! loss trade 0 0 3 1 by"),
    ("this tree may not have ports", f"{PORT_FROM_NOTHING}claim ! win trade 0 0 3 1 pick 3 0 by"),
    # Rules.
    ("there is no such rule yet", f"small 0 0 0\n{LOOP} rewrite 0 0  0 0"),
    ("there is no such rule yet", f"rule 0 1 ! 0 {SHRINK} and"),
    ("the tree lacks an option", f"small 0 1 0\n{LOOP}"),
    ("the tree has an option too many", f"small 0 2[0] 1\n{JOIN}"),
    (
        "the tree has a port that the land lacks",
        f"{PORT_FROM_NOTHING}tree 5 0 3\nsmall 0 AB|AB 1\n{JOIN}\ndraw 0  1 0 0 0 1 0 0\n"
        f"small 1 0 5\n{LOOP} {SHRINK} 1 0 0 0 trade 0 0 3 1 trade 1 1 0 0",
    ),
    ("the steps do not reach one tree", f"small 0 0 1\n{LOOP}"),
    ("the steps do not reach one tree", f"{SMALL_ONE}rule 1 1 1 1 {SHRINK} and {SHRINK}"),
    ("the two sides reach different trees", f"{SMALL_ONE}rule 1 1 ! 0 {SHRINK} and"),
    ("expected a step, or and", f"{SMALL_ONE}rule 1 1 ! 1 {SHRINK}"),
    ("the right side has a port that the left lacks", f"{SMALL_ONE}rule 1 1 [0] 1 {SHRINK} and"),
    ("the map changes a port of the rule's tree", f"{SMALL_PORT}claim 2A|2A win {SHRINK}"),
    ("the map changes a port of the rule's tree", f"{SMALL_PORT}rule 1 2[1] ! 0 {SHRINK}"),
    # Facts and claims.
    ("a land of the fact has no label", "fact 0 1 1"),
    ("a fact must have a move", "fact 0 0 !"),
    ("this is not the next move", f"land 0 1\nfact 0 0 1 {LABEL}\nend 0"),
    ("this is not the next move", f"land 0 AB|AB\nfact 0 1 AB|AB {LABEL} 1 0 0 0\n{JOIN} by\n{JOIN} by"),
    ("this is not the next move", f"{ONE}fact 1 0 1+1 {LABEL} label 1 0 0 0 0 0\n{LOOP} by 0\n{LOOP} by 0"),
    ("this is not the next move", f"{STAR_TWO}fact 0 1 ! 2\npick 2 0 by\npick 2 0 by"),
    ("this move may leave the fact's own value", f"land 0 1\nfact 0 0 1 {LABEL}\n{LOOP} by"),
    ("this move may leave the fact's own value", f"{STAR_TWO}fact 0 1 ! 2\npick 2 0 by\npick 2 1 pick 1 0 by"),
    ("no move is shown to some value below the fact's", f"land 0 1\nfact 0 2 1 {LABEL}\n{LOOP} by"),
    ("there is no such fact yet", f"land 0 1\nfact 0 0 1 {LABEL}\n{LOOP} by 0"),
    ("the sum lacks a land of the fact", f"{ONE}claim ! win by 0"),
    ("the sum lacks a land of the fact", f"{ONE}claim 0 win by 0"),
    ("the sum lacks a land of the fact", f"{ONE}claim 1 loss {LABEL} by 0 0"),
    ("the sum lacks a land of the fact", f"{ONE}land 1 0\nclaim 0 win label 0 1  0 0 by 0"),
    ("the sum lacks that tree", "fact 0 1 ! 1\npick 1 0 by\nclaim ! win by 0"),
    ("a land has no fact", "claim 1 loss by"),
    ("the steps do not show a win", "claim ! win by"),
    ("the steps do not show a win", f"{ONE}claim 1+1 win {LABEL} label 1 0 0 0 0 0 {LOOP} by 0"),
    ("the steps do not show the value claimed", f"{ONE}claim 1 2 {LABEL} by 0"),
    ("the steps do not show the value claimed", f"claim 1 loss {LOOP} by"),
]
MISERE = [
    ("the steps do not show the value claimed", "claim ! loss by"),
    ("a fact must have a move", "fact 0 0 !"),
    ("values do not add in misere play", f"{MISERE_ONE}claim 1+1 loss {LABEL} label 1 0 0 0 0 0 by 0 0"),
    # {*2} has an option with *0 as an option, but it is a loss, and *0 is a win.
    ("the tree has another value", f"{STAR_TWO}tree 3 0 2\nsum 0 3 0"),
    # The same, but only once the port is dead.
    ("the tree has another value", "tree 2 1 1\ntree 3 0 0 0 1 0 2\ntree 4 1 1 0 3\nsum 0 4 2"),
]
HEADERS = [
    ("the certificate is cut off", ""),
    ("expected sprouts-certificate, in plain uncompressed ASCII", "[Positions+Nimber]"),
    ("this checker reads only versions 1 and 2", "sprouts-certificate 3 normal"),
    ("the play must be normal or misere", "sprouts-certificate 1 brussels"),
]
FORGERIES = [
    *((fault, f"sprouts-certificate 1 normal\n{records}") for fault, records in NORMAL),
    *((fault, f"sprouts-certificate 1 misere\n{records}") for fault, records in MISERE),
    *HEADERS,
]


@pytest.mark.parametrize(("fault", "text"), FORGERIES, ids=lambda text: text[-30:])
def test_a_forgery_fails_at_its_line(check, fault, text):
    assert check(text) == ([], text.count("\n") + 1, fault)


def test_each_guard_has_a_forgery():
    source = (ROOT / "scripts/check_certificate.cpp").read_text()
    faults = set(re.findall(r'(?:,\s+|runtime_error\()"([^"]+ [^"]+)"\)', source))
    assert faults == {fault for fault, _ in FORGERIES}


def test_the_checker_is_short_and_stands_alone():
    source = (ROOT / "scripts/check_certificate.cpp").read_text()
    assert len(source.splitlines()) <= 920
    assert all(re.fullmatch(r"<\w+>", name) for name in re.findall(r"#include (.*)", source))


def test_the_pages_examples(check):
    assert [check(text).claims for text in EXAMPLES] == [["0: loss"], ["0: win"], ["2222@-1: win"]]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n  "),
        lambda text: "# A title, on misère play\n" + text.removesuffix("\n"),
    ],
)
def test_a_file_as_people_save_it(check, save):
    assert check(save(EXAMPLES[0])).claims == ["0: loss"]


@pytest.mark.parametrize("data", [gzip.compress(EXAMPLES[0].encode(), mtime=0), EXAMPLES[0].encode("utf-16")], ids=len)
def test_another_encoding_is_named(check, data):
    assert "plain uncompressed ASCII" in check(data).fault


def test_a_certificate_cut_anywhere_fails(check):
    text = EXAMPLES[1].rstrip()
    for length in range(len(text)):
        assert check(text[:length]).fault


def test_a_file_given_as_an_argument_is_refused(small_checker):
    done = subprocess.run([small_checker, "certificate.txt"], input=EXAMPLES[0], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "< CERTIFICATE" in done.stderr
