import json


def ask(agent, tool, /, **arguments):
    """A tool's JSON answer, without the notes that may ride on it."""
    result = agent.result(tool, **arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)
