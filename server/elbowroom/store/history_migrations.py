"""The schema of the checkpoints' database. A released step is never edited: append another."""

CHECKPOINTS = (
    "CREATE TABLE contents (id TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE contents_total (size INTEGER NOT NULL)",
    "INSERT INTO contents_total VALUES (0)",
    """CREATE TRIGGER content_added AFTER INSERT ON contents
        BEGIN UPDATE contents_total SET size = size + new.size; END""",
    """CREATE TRIGGER content_removed AFTER DELETE ON contents
        BEGIN UPDATE contents_total SET size = size - old.size; END""",
    """CREATE TABLE versions (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        content TEXT NOT NULL,
        mode INTEGER NOT NULL,
        size INTEGER NOT NULL,
        author TEXT,
        in_git INTEGER NOT NULL DEFAULT 0,
        at REAL NOT NULL,
        UNIQUE (worktree, path, content)
    )""",
    """CREATE TABLE last_seen (
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        stamp TEXT,
        content TEXT,
        unkept TEXT,
        mode INTEGER NOT NULL,
        tip TEXT,
        base TEXT,
        is_dirty INTEGER NOT NULL,
        at REAL NOT NULL,
        credits TEXT NOT NULL,
        staged_by TEXT,
        ledger TEXT NOT NULL,
        PRIMARY KEY (worktree, path)
    )""",
    "CREATE INDEX dirty_files ON last_seen (worktree) WHERE is_dirty",
    """CREATE TABLE losses (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        act TEXT NOT NULL,
        actor TEXT,
        cause TEXT NOT NULL,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        content TEXT,
        unkept TEXT,
        mode INTEGER NOT NULL,
        replaced_by TEXT,
        authors TEXT NOT NULL,
        lines INTEGER NOT NULL,
        at REAL NOT NULL,
        stash TEXT
    )""",
    "CREATE INDEX losses_by_act ON losses (act)",
    "CREATE INDEX stashed_work ON losses (stash) WHERE stash IS NOT NULL",
    "CREATE TABLE untold (peer_id TEXT, act TEXT, role TEXT, PRIMARY KEY (peer_id, act))",
    """CREATE TABLE open_calls (
        id TEXT NOT NULL,
        peer_id TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        worktree TEXT NOT NULL,
        at REAL NOT NULL,
        details TEXT NOT NULL,
        PRIMARY KEY (peer_id, fingerprint, worktree)
    )""",
    """CREATE TABLE call_effects (
        call_id TEXT NOT NULL,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        before TEXT,
        after TEXT,
        is_sure INTEGER NOT NULL,
        is_work INTEGER NOT NULL,
        PRIMARY KEY (call_id, worktree, path)
    )""",
    "CREATE TABLE turn_ends (peer_id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID",
    """CREATE TABLE lines_read (
        peer_id TEXT NOT NULL,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        hashes BLOB NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (peer_id, worktree, path)
    )""",
    """CREATE TABLE commit_authors (
        id TEXT PRIMARY KEY,
        author TEXT,
        at REAL NOT NULL
    ) WITHOUT ROWID""",
    "CREATE TABLE landmarks (place TEXT, name TEXT, value TEXT, PRIMARY KEY (place, name))",
    """CREATE TABLE refused_calls (
        peer_id TEXT NOT NULL,
        subject TEXT NOT NULL,
        details TEXT NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (peer_id, subject)
    )""",
)

EVERY_KIND_OF_FILE = (
    "ALTER TABLE last_seen ADD COLUMN is_opaque INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE last_seen ADD COLUMN is_ignored INTEGER NOT NULL DEFAULT 0",
    "UPDATE last_seen SET is_opaque = 1 WHERE unkept IS NOT NULL",
    # More names count as secret now, and the next checkpoint must move those files' copies.
    "DELETE FROM landmarks WHERE name = 'ignore rules'",
)

TURNS = (
    """CREATE TABLE turns (
        id TEXT PRIMARY KEY,
        peer_id TEXT NOT NULL,
        began_at REAL NOT NULL,
        ended_at REAL
    )""",
    "CREATE INDEX turns_by_peer ON turns (peer_id, began_at)",
    "INSERT INTO turns SELECT lower(hex(randomblob(12))), peer_id, at, at FROM turn_ends",
    "DROP TABLE turn_ends",
)

NEWS = (
    """CREATE TABLE news (
        peer_id TEXT NOT NULL,
        key TEXT NOT NULL,
        version TEXT NOT NULL,
        text TEXT NOT NULL,
        is_told INTEGER NOT NULL,
        PRIMARY KEY (peer_id, key)
    )""",
    "CREATE INDEX waiting_news ON news (peer_id) WHERE NOT is_told",
    "INSERT INTO news SELECT peer_id, 'loss ' || act, role, '', 0 FROM untold ORDER BY rowid",
    "DROP TABLE untold",
    # Refusals have a new form, so a call that was refused before is refused once more.
    "DELETE FROM refused_calls",
)

RECORD_OF_WORK = (
    """CREATE TABLE changes (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        before TEXT,
        after TEXT,
        base TEXT,
        how TEXT NOT NULL,
        credit TEXT NOT NULL,
        at REAL NOT NULL,
        was_clean INTEGER NOT NULL,
        has_lines INTEGER NOT NULL,
        turn TEXT,
        call_id TEXT
    )""",
    "CREATE INDEX changes_by_file ON changes (worktree, path)",
    "CREATE INDEX changes_by_time ON changes (at)",
    "CREATE INDEX changes_by_call ON changes (call_id) WHERE call_id IS NOT NULL",
    # A ledger listed its file's revisions from its fourth item on.
    """INSERT INTO changes
            (worktree, path, before, after, base, how, credit, at, was_clean, has_lines)
        SELECT worktree, file,
            lag(after, 1, base) OVER (PARTITION BY worktree, file ORDER BY number),
            after, base, how, credit, json_extract(credit, '$[1]'), number = 3, after IS NOT ''
        FROM (SELECT worktree, last_seen.path AS file, key AS number,
            json_extract(value, '$[0]') AS after, json_extract(value, '$[1]') AS base,
            json_extract(value, '$[2]') AS how, json_extract(value, '$[3]') AS credit
            FROM last_seen, json_each(coalesce(nullif(ledger, ''), '[]')) WHERE key >= 3)
        ORDER BY worktree, file, number""",
    """CREATE TABLE ledgers (
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        at REAL NOT NULL,
        ledger TEXT NOT NULL,
        PRIMARY KEY (worktree, path)
    )""",
    """INSERT INTO ledgers SELECT worktree, path, at, json_extract(ledger, '$[0]', '$[1]', '$[2]')
        FROM last_seen WHERE length(ledger)""",
    "ALTER TABLE last_seen DROP COLUMN ledger",
    "ALTER TABLE lines_read ADD COLUMN whole_at REAL NOT NULL DEFAULT 0",
    "DROP TABLE call_effects",
)

COPIES_OF_COMMITS = (
    "ALTER TABLE commit_authors ADD COLUMN originals TEXT",
    "ALTER TABLE commit_authors ADD COLUMN fingerprint TEXT",
    "ALTER TABLE commit_authors ADD COLUMN turns TEXT",
    "CREATE TABLE commit_marks (mark INTEGER, id TEXT, PRIMARY KEY (mark, id)) WITHOUT ROWID",
)

DEEDS_OF_TURNS = (
    "ALTER TABLE changes ADD COLUMN deed TEXT",
    "ALTER TABLE changes ADD COLUMN old_mode INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE changes ADD COLUMN new_mode INTEGER NOT NULL DEFAULT 0",
    """UPDATE changes SET deed = CASE
            WHEN json_extract(credit, '$[0]') IS NULL THEN 'doubtful'
            WHEN json_extract(credit, '$[2]') = '' THEN 'sure' ELSE 'probable' END
        WHERE turn NOT NULL AND how != 'brought'""",
    "CREATE INDEX deeds_by_turn ON changes (turn, deed) WHERE deed NOT NULL",
)

OPEN_LOSSES = (
    "ALTER TABLE losses ADD COLUMN alarm INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE losses ADD COLUMN is_restored INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE losses ADD COLUMN restoring_act TEXT",
    "CREATE INDEX open_losses ON losses (worktree) WHERE alarm AND NOT is_restored",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    CHECKPOINTS,
    EVERY_KIND_OF_FILE,
    TURNS,
    NEWS,
    RECORD_OF_WORK,
    COPIES_OF_COMMITS,
    DEEDS_OF_TURNS,
    OPEN_LOSSES,
)
