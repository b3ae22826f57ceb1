import gzip
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.search import index
from elbowroom.memory.timeline import events
from elbowroom.repo.room import Room
from support.repos import ELBOWROOM

ITEMS = {
    "engine": "We chose PostgreSQL as the database because of its JSON columns",
    "cache": "Redis can't failover in under a minute",
    "hooks": "Never commit with --no-verify",
    "history": "Squash each commit before merging",
    "login": "The retry loop is in src/auth/login.py",
    "logout": "See src/session/logout.py",
    "scopes": "Tokens get the scope sandbox:read",
    "camel": "Call getUserName, hosted on GitHub",
    "snake": "Raise MAX_POOL_SIZE with care",
    "accents": "The café in İstanbul, Łódź and Αθήνα; Straße",
    "chinese": "我们使用数据库连接池",
    "japanese": "ログインのエラーはOpenSearchに送る",
    "korean": "데이터베이스를 백업합니다",
    "lines": "first\nkangaroo\twombat",
    "hamlet": "To be or not to be",
    "release": "Deployment needs authentication",
}


@pytest.fixture
def room(tmp_path):
    room = Room(str(tmp_path))
    for title, content in ITEMS.items():
        knowledge.save(room, "ada", "decision", title, content)
    yield room
    room.space.close()


def titles(room, query, **options):
    return [hit.document.title for hit in index.find(room, query, **options)]


def log(room, content):
    events.insert(room, events.Event(0, "e1", "ada", "cmd_run", content, [], [], time.time()))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Which database did we choose, and why?", ["engine"]),
        ("what's PostgreSQL's role?", ["engine"]),
        ("merged", ["history"]),
        ("src/auth/login.py", ["login"]),
        ("login.py", ["login"]),
        ("/home/ada/app/src/auth/login.py", ["login"]),
        ("src\\auth\\login.py", ["login"]),
        ("C:\\app\\src\\auth\\login.py", ["login"]),
        ("--no-verify commit", ["hooks", "history"]),
        ("can't failover", ["cache"]),
        ("can\u2019t failover", ["cache"]),
        ("sandbox:*", ["scopes"]),
        *((q, ["camel"]) for q in ("getUserName", "get_user_name", "GET-USER-NAME", "getusername")),
        *((q, ["camel"]) for q in ("user name", "github", "GITHUB", "getUserName()")),
        *((q, ["snake"]) for q in ("maxPoolSize", "max_pool_size", "pool")),
        *((q, ["accents"]) for q in ("cafe", "CAFÉ", "cafe\u0301", "istanbul", "İstanbul")),
        *((q, ["accents"]) for q in ("lodz", "αθηνα", "strasse")),
        *((q, ["chinese"]) for q in ("数据库", "池", "怎么连接数据库")),
        *((q, ["japanese"]) for q in ("エラー", "ﾛｸﾞｲﾝ", "opensearch")),
        ("데이터베이스", ["korean"]),
        ("kangaroo", ["lines"]),
        ("wombat", ["lines"]),
        ("the kangaroo", ["lines"]),
        ("to be", ["hamlet"]),
        ("commit AND squash", ["history"]),
        ("commit NOT squash", ["hooks"]),
        ("(redis OR kangaroo) AND minute", ["cache"]),
        ('"retry loop"', ["login"]),
        ('"loop retry"', []),
        ("kanga*", ["lines"]),
        ("deploy*", ["release"]),
        *((q, ["release"]) for q in ("authenticat*", "data:authenticati* AND needs")),
        ("NEAR(authent* deployment)", ["release"]),
        ("key:cache", ["cache"]),
        ("key:redis", []),
        ("NEAR(redis minute, 9)", ["cache"]),
        ("NEAR(redis minute, 1)", []),
        ("redis AND", ["cache"]),
        ('"redis', ["cache"]),
        ("filler " * 100 + "redis", ["cache"]),
        *((q, []) for q in ("giraffe", "where is the giraffe?", "", " ", "*", "?!", "长颈鹿")),
    ],
)
def test_a_query_finds(room, query, expected):
    assert titles(room, query) == expected


WRITTEN_AND_ASKED = [
    ("ذَهَبَ الوَلَدُ إِلَى المَدْرَسَةِ", ["المدرسة", "الى", "المَدرسة", "المَدْرَ*", '"ذهب الولد"']),
    ("قاعدة البيـــانات", ["البَيَانَات"]),
    ("שָׁלוֹם עֲלֵיכֶם בֵּית־סֵפֶר", ["שלום", "ספר", "שָלום"]),
    ("ܫܠܵܡܵܐ", ["ܫܠܡܐ"]),
    ("می\u200cخواهم", ["میخواهم", "مي\u200cخواهم"]),  # noqa: RUF001
    ("เราใช้ฐานข้อมูลใหม่", ["ข้อมูล", "ใช้"]),
    ("ພວກເຮົາໃຊ້ຖານຂໍ້ມູນໃໝ່", ["ຂໍ້ມູນ", "ໃໝ່"]),
    ("យើងប្រើមូលដ្ឋានទិន្នន័យថ្មី", ["ទិន្នន័យ", "ថ្មី"]),
    ("ကျွန်တော်မြို့ကိုသွားမည်", ["မြို့", "သွား"]),
    ("မနက်စာ", ["မနက်"]),  # shares its letter with a word above, and not its marks
    ("ང་ཚོས་བོད་སྐད་ཤེས།", ["བོད་སྐད", "ཤེས"]),
    ("ꦲꦏ꧀ꦱꦫꦗꦮ", ["ꦗꦮ"]),
    ("ꆈꌠꁱꂷ", ["ꁱꂷ"]),
    ("हिन्दी किताब", ["किताब"]),
    ("shipped🥳 hy\u00adphen", ["shipped", "hyphen"]),
]


def test_words_are_found_with_or_without_marks_and_spaces(room):
    for number, (text, _) in enumerate(WRITTEN_AND_ASKED):
        knowledge.save(room, "ada", "decision", f"t{number}", text)
    for number, (_, queries) in enumerate(WRITTEN_AND_ASKED):
        assert {q: titles(room, q) for q in queries} == {q: [f"t{number}"] for q in queries}


def test_the_best_hit_scores_one_and_the_limit_holds(room):
    first, second = index.find(room, "--no-verify commit")
    assert first.score == 1 > second.score > 0
    assert titles(room, "--no-verify commit", limit=1) == ["hooks"]


def test_json_values_match_and_field_names_do_not(room):
    log(room, {"command": "make\nlint", "details": {"reason": "überfällig"}})
    assert titles(room, "lint") == titles(room, "uberfallig") == ["cmd_run"]
    assert titles(room, "command details reason") == []


def test_kinds_and_types_filter(room):
    log(room, {"command": "git commit"})
    assert titles(room, "commit", kinds=["event"]) == ["cmd_run"]
    knowledge.save(room, "ada", "pitfall", "amending", "Amending a commit changes its id")
    assert titles(room, "commit", kinds=["knowledge"], knowledge_types=["pitfall"]) == ["amending"]


def test_corrections_and_withdrawals_show_at_once(room):
    [hit] = index.find(room, "redis")
    knowledge.correct(room, hit.document.id, "ada", content="Valkey")
    assert (titles(room, "redis"), titles(room, "valkey")) == ([], ["cache"])
    knowledge.withdraw(room, hit.document.id)
    assert titles(room, "valkey") == []


def test_a_query_past_the_limit_is_refused(room):
    with pytest.raises(ElbowroomError, match="at most 2,000 characters"):
        index.find(room, "x" * (limits.QUERY_CHARS + 1))


def test_no_query_is_an_error(room):
    chance = random.Random(6)
    pieces = ["AND", "OR", "NOT", "NEAR", "NEAR(", "key:", "tags:", "redis", "the", "9" * 30, "5"]
    pieces += [*"()\"'*:,^+-{}\\/._ \0\n²٣ßİ池ั\u0301\ud800\U0001f600\ufdfa"]
    queries = [
        chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(1, 9)))
        for _ in range(2000)
    ]
    queries += ["(" * 500 + "a OR b" + ")" * 500, "a NOT " * 300 + "b", "x." * 1000]
    queries += ["".join(map(chr, range(0x4E00, 0x4E00 + 2000)))]
    assert {bool(index.find(room, query)) for query in queries} == {True, False}


def searched_in_a_new_process(room, prelude=""):
    script = f"""{prelude}
import json, sys
from elbowroom.repo.room import Room
from elbowroom.memory.search import index
hits = index.find(Room(sys.argv[1]), "redis")
print(json.dumps([[hit.document.title for hit in hits], bool(sys.modules.get("numpy"))]))"""
    command = [sys.executable, "-c", script, room.folder]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return *json.loads(done.stdout), done.stderr


def test_no_model_is_loaded_unless_one_is_named(room):
    assert searched_in_a_new_process(room) == (["cache"], False, "")


def test_a_named_model_without_the_extra_leaves_keywords_working(room, tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text(f"semantic_model = '{tmp_path}'")
    monkeypatch.setenv("ELBOWROOM_CONFIG", str(tmp_path / "config.toml"))
    found, _, warning = searched_in_a_new_process(room, "import sys; sys.modules['numpy'] = None")
    assert found == ["cache"]
    assert "install the `semantic` extra" in warning


def test_what_release_0_1_0_indexed_is_indexed_again(tmp_path):
    room = Room(str(tmp_path))
    fixture = Path(__file__).parent.parent / "fixtures/space-0.1.0.db.gz"
    Path(room.space.directory).mkdir(parents=True)
    Path(room.space.path).write_bytes(gzip.decompress(fixture.read_bytes()))
    with closing(sqlite3.connect(room.space.path, isolation_level=None)) as old:
        text = "שָׁלוֹם ພາສາລາວ"
        [(seq,)] = old.execute("SELECT min(seq) FROM knowledge WHERE withdrawn_at IS NULL")
        old.execute("UPDATE knowledge SET title = 'old', content = ? WHERE seq = ?", (text, seq))
        old.execute(
            "REPLACE INTO search_index (rowid, key, data, tags) VALUES (?, '', ?, '')",
            ((3 << 40) + seq, text),
        )
        old.execute("DELETE FROM search_backlog")
    assert titles(room, "שלום") == titles(room, "ລາວ") == ["old"]


@pytest.mark.parametrize(
    ("word", "title"),
    [
        ("authentication", "release"),
        ("Deployment", "release"),
        ("merging", "history"),
        ("getUserName", "camel"),
        ("max_pool_size", "snake"),
        ("github", "camel"),
        ("Łódź", "accents"),
        ("αθηνα", "accents"),
        ("数据库连接池", "chinese"),
    ],
)
def test_a_word_is_found_at_every_keystroke(room, word, title):
    for length in range(1, len(word) + 1):
        assert title in titles(room, word[:length], limit=99, while_typing=True), word[:length]


def test_only_a_last_plain_word_is_completed_and_only_while_typing(room):
    assert titles(room, "kang", while_typing=True) == ["lines"]
    assert sorted(titles(room, "redis kang", while_typing=True)) == ["cache", "lines"]
    for query in ("angaroo", "kangs", '"kang"', "kang nothing", "redis AND kang", "[*?", ""):
        assert titles(room, query, while_typing=True) == [], query
    assert titles(room, "kang") == []


@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_space_that_cannot_be_written_is_searched_up_to_its_newest_row(app, is_in_use):
    room = Room(str(app.root))
    knowledge.save(room, "ada", "decision", "Indexed zebras", "")
    index.catch_up(room.space)
    knowledge.save(room, "ada", "decision", "Newer zebras", "")
    if not is_in_use:
        room.space.close()
    # Root ignores permissions unless it gives up that capability.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", app / ".git"], check=True)
    try:
        command = [*prefix, *ELBOWROOM, "search", "--json", "zebra"]
        done = subprocess.run(command, cwd=app.root, capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", app / ".git"], check=True)
        room.space.close()
    assert (done.returncode, done.stderr) == (0, "")
    found = {hit["title"] for hit in json.loads(done.stdout)["results"]}
    assert found == {"Indexed zebras", "Newer zebras"}
