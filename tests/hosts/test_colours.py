import random

from elbowroom import hosts
from elbowroom.hosts.colours import colour_of
from elbowroom.peers.colours import PALETTE, Colours
from elbowroom.repo.room import Room
from hosts.clis import ROOT


def test_peers_that_often_meet_differ_in_colour():
    assert {colour_of(f"{host}-1") for host in hosts.NAMES} == set(range(PALETTE))
    assert {colour_of(f"claude-{number + 1}") for number in range(PALETTE)} == set(range(PALETTE))
    assert len({colour_of(f"neovim-{number + 1}") for number in range(PALETTE)}) == PALETTE
    assert colour_of("claude-1@laptop") != colour_of("vscode-1@laptop")


def test_the_editor_and_the_dashboard_have_every_colour_even_of_a_new_host(monkeypatch):
    monkeypatch.setattr(hosts, "NAMES", (*hosts.NAMES, "newcomer"))
    manifest = (ROOT / "extension/package.json").read_text()
    styles = ROOT / "server/elbowroom/web/dashboard/static"
    for colour in {colour_of(f"{host}-{number}") for host in hosts.NAMES for number in range(20)}:
        assert f'"elbowroom.peer{colour}"' in manifest
        assert (styles / "frame.css").read_text().count(f"--peer-{colour}:") == 2


def test_colours_are_shared_only_in_a_crowd_and_change_only_to_end_that(app):
    space, chance = Room(str(app.root)).space, random.Random(1)
    names = [f"{host}-{number}" for host in hosts.NAMES for number in (1, 2)]
    present, before = [], {}
    for name in chance.choices(names, k=300):
        present = [each for each in present if each != name] + [name] * (name not in present)
        colours = Colours(colour_of).among(space, present)
        now = {each: colours.of(each) for each in present}
        assert len(set(now.values())) == min(len(present), PALETTE)
        if len(before) <= PALETTE:
            assert all(now[each] == before[each] for each in now.keys() & before.keys())
        before = now
