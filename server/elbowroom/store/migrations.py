"""The schema, as numbered steps. A released step is never edited: append another."""

PEERS_AND_CLAIMS = (
    """CREATE TABLE peers (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        alias TEXT,
        kind TEXT NOT NULL,
        host TEXT NOT NULL,
        session TEXT,
        parent_id TEXT,
        worktree TEXT NOT NULL,
        doing TEXT NOT NULL DEFAULT '',
        pid INTEGER,
        pid_start TEXT,
        pid_namespace TEXT,
        started_at REAL NOT NULL,
        seen_at REAL NOT NULL,
        active_until REAL NOT NULL DEFAULT 0,
        lease_until REAL NOT NULL,
        ended_at REAL
    )""",
    "CREATE INDEX live_peers ON peers (started_at) WHERE ended_at IS NULL",
    "CREATE INDEX peers_by_name ON peers (name)",
    "CREATE INDEX peers_by_host ON peers (host, worktree)",
    "CREATE UNIQUE INDEX peers_by_session ON peers (session)",
    """CREATE TABLE claims (
        peer_id TEXT NOT NULL,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        announced INTEGER NOT NULL,
        mode TEXT NOT NULL,
        reason TEXT NOT NULL DEFAULT '',
        since REAL NOT NULL,
        touched_at REAL NOT NULL,
        until REAL NOT NULL,
        unsaved INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (peer_id, worktree, path, announced)
    ) WITHOUT ROWID""",
    "CREATE INDEX claims_by_path ON claims (path)",
    "CREATE INDEX announcements ON claims (until) WHERE announced",
    """CREATE TABLE authorship (
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        revision INTEGER NOT NULL,
        line_hashes BLOB NOT NULL,
        marks TEXT NOT NULL,
        updated_at REAL NOT NULL,
        PRIMARY KEY (worktree, path)
    )""",
    """CREATE TABLE sightings (
        peer_id TEXT NOT NULL,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        revision INTEGER NOT NULL,
        PRIMARY KEY (peer_id, worktree, path)
    ) WITHOUT ROWID""",
    """CREATE TABLE notes (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        sender TEXT NOT NULL,
        recipient TEXT,
        body TEXT NOT NULL,
        created_at REAL NOT NULL
    )""",
    "CREATE INDEX notes_by_recipient ON notes (recipient COLLATE NOCASE, created_at)",
    """CREATE TABLE note_reads (
        note_id TEXT NOT NULL,
        reader TEXT NOT NULL COLLATE NOCASE,
        read_at REAL NOT NULL,
        PRIMARY KEY (note_id, reader)
    ) WITHOUT ROWID""",
)

HOOKS = (
    "ALTER TABLE claims ADD COLUMN typist TEXT",
    """CREATE TABLE recollections (
        subject TEXT NOT NULL,
        peer_id TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (subject, peer_id)
    ) WITHOUT ROWID""",
    "CREATE TABLE facts (key TEXT NOT NULL UNIQUE, value TEXT NOT NULL)",
    """CREATE TABLE rescues (
        id TEXT PRIMARY KEY,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        written_by TEXT NOT NULL,
        reason TEXT NOT NULL,
        created_at REAL NOT NULL,
        content BLOB NOT NULL
    )""",
    """CREATE TABLE events (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        agent TEXT NOT NULL,
        peer_id TEXT,
        worktree TEXT,
        action TEXT NOT NULL,
        content TEXT NOT NULL,
        tags TEXT NOT NULL,
        created_at REAL NOT NULL
    )""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (PEERS_AND_CLAIMS, HOOKS)
