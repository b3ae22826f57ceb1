"""What an agent hears when a person has changed its lines on purpose."""

import time

from elbowroom.authorship.credits import Author, Credit
from elbowroom.checkpoints import loss_news, losses
from elbowroom.news.told import Told
from support.in_process import InProcess, room_of


def overrule(repo, peer, path):
    credit = Credit(Author(peer["id"], peer["name"], None, "agent"), time.time())
    loss = losses.Loss(
        id=path,
        act=f"act on {path}",
        actor=None,
        cause="a save",
        worktree=str(repo.root),
        path=path,
        content=None,
        unkept="is large",
        mode=0o100644,
        replaced_by=None,
        authors=[credit],
        lines=1,
        at=time.time(),
    )
    with room_of(repo) as room:
        losses.add(room.space.history, loss)
        losses.tell(room.space.history, loss.act, losses.OVERRULED, [peer["id"]])


def test_the_agent_hears_one_line_once_and_no_alert_is_raised(app):
    agent = InProcess(app).at_work()
    [peer] = app.peers()
    overrule(app, peer, "a.txt")
    overrule(app, peer, "b.txt")
    with room_of(app) as room:
        assert loss_news.for_window(room.space.history, peer["id"], Told()) == []
    told = agent.news()
    assert told.startswith("Elbowroom: The user changed or removed your lines in a.txt")
    assert told.endswith("b.txt; leave them so.") and "\n" not in told
    assert agent.news() == ""
