"""One event counts once, however many hooks fire for it."""

import json
from concurrent.futures import ThreadPoolExecutor

from elbowroom.hooks import dispatch
from support.hooked import Hooked, run_hook
from support.in_process import InProcess


def test_a_turn_reported_through_two_hook_files_is_one_turn(app):
    agent = InProcess(app, "vscode")
    heard = [
        agent.fire(*payload, hook_file).told
        for payload in (
            agent.payload("start", source="startup"),
            agent.payload("prompt", prompt="Tidy the cache"),
            agent.payload("stop", last_assistant_message="Tidied."),
        )
        for hook_file in ("claude", "copilot")
    ]
    assert len(list(filter(None, heard))) == 1
    [turn] = json.loads(app.run("log", "--json").stdout)["turns"]
    assert (turn["prompt"], turn["message"]) == ("Tidy the cache", "Tidied.")


def test_three_hook_files_that_fire_out_of_step_count_once(app):
    agent = InProcess(app, "vscode")
    events = [agent.payload("start", source="startup"), agent.payload("prompt", prompt="Tidy")]
    files = ("claude", "copilot", "vscode")
    heard = [agent.fire(*event, hook_file).told for hook_file in files for event in events]
    assert "".join(heard).count("You are") == 1
    assert len(json.loads(app.run("log", "--json").stdout)["turns"]) == 1


def test_the_same_prompt_after_a_call_is_a_new_turn(app):
    agent = InProcess(app)
    agent.prompt("Tidy the cache")
    agent.edit("a.txt", "line 5", "tidy")
    agent.prompt("Tidy the cache")
    assert len(json.loads(app.run("log", "--json").stdout)["turns"]) == 2


def test_two_hooks_at_once_refuse_the_call_and_pass_its_repeat(app):
    Hooked(app, "codex").edit("a.txt", "line 5", "theirs")
    agent = Hooked(app, "vscode")
    tool, arguments = agent.shell_call("git stash")

    def is_refused():
        name, payload = agent.payload("before", tool_name=tool, tool_input=arguments)
        with ThreadPoolExecutor() as pool:
            answers = pool.map(lambda host: run_hook(host, payload, name), ("claude", "copilot"))
        return any("deny" in json.dumps(each) for each in answers)

    assert [is_refused() for _ in range(4)] == [True, False, True, False]


def test_an_answer_that_was_never_printed_is_given_again(app):
    agent = InProcess(app)
    name, payload = agent.payload("start", source="startup")
    request = dispatch.Request("claude", name, json.dumps(payload).encode(), str(app.root))
    answer = dispatch.answer(request, 60, dispatch.own_room)
    dispatch.wrap_up(answer, printed=False)
    answer.outcome.call.room.space.close()
    assert "You are claude-1" in agent.fire(name, payload).told
