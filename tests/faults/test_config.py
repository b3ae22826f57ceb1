"""config.toml as people really save it."""

import pytest

from elbowroom import config
from elbowroom.errors import ElbowroomError

CLEAN = 'guard = "warn"\nretention_hours = 2400\nsemantic_model = "модели/小"\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    def saved_as(data):
        (file := tmp_path / "настройки 1.toml").write_bytes(data)
        monkeypatch.setenv("ELBOWROOM_CONFIG", str(file))
        return config.load()

    return saved_as


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\t" + CLEAN.replace(" ", "\t").replace("\n", "\t\n\n\t"),
        "# إعدادات 設定\n" + CLEAN.replace("\n", " # मेरे लिए\n"),
        CLEAN.replace("guard", "Guard").replace("warn", "WARN").replace('"', "'").rstrip(),
    ],
    ids=["bom", "crlf", "tabs", "comments", "capitals"],
)
def test_every_spelling_gives_the_same_settings(load, text):
    expected = config.Config(guard="warn", retention_hours=2400, semantic_model="модели/小")
    assert load(text.encode()) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.encode("utf-16"), "cannot be read as UTF-8"),
        (CLEAN.replace('"warn"', "“warn”").encode(), "line 1"),
        (CLEAN.replace("2400", '"2400"').encode(), "line 2: retention_hours is a whole number"),
        (b"\xef\xbb\xbf# mine\r\n\r\n\tgaurd = 1\r\n", "line 3: there is no key 'gaurd'"),
    ],
    ids=["utf-16", "curly quotes", "number as text", "misspelt key"],
)
def test_a_refusal_names_the_cause(load, data, cause):
    with pytest.raises(ElbowroomError, match=cause):
        load(data)
