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


def _searchable(table: str, code: int, columns: str) -> tuple[str, ...]:
    """Queues each changed row for the search index, so that no writer can forget to."""
    return tuple(
        f"CREATE TRIGGER {table}_{change.split()[0].lower()} AFTER {change} ON {table} BEGIN "
        f"INSERT INTO search_backlog VALUES ({code << 40} + {row}.seq) ON CONFLICT DO NOTHING; END"
        for change, row in (("INSERT", "new"), (f"UPDATE OF {columns}", "new"), ("DELETE", "old"))
    )


TIMELINE_AND_KNOWLEDGE = (
    "ALTER TABLE events ADD COLUMN project TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE events ADD COLUMN session_id TEXT",
    "ALTER TABLE events ADD COLUMN files TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE events ADD COLUMN imported_at REAL",
    "CREATE INDEX events_by_action ON events (action)",
    "CREATE INDEX events_by_time ON events (created_at)",
    "CREATE INDEX events_by_session ON events (session_id) WHERE session_id IS NOT NULL",
    "CREATE INDEX tagged_events ON events (seq) WHERE tags != '[]'",
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL,
        name TEXT,
        description TEXT,
        started_by TEXT NOT NULL,
        started_at REAL NOT NULL,
        ended_at REAL,
        summary TEXT
    )""",
    """CREATE TABLE knowledge (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        project TEXT NOT NULL,
        type TEXT NOT NULL,
        title TEXT NOT NULL,
        content TEXT NOT NULL,
        confidence REAL NOT NULL,
        files TEXT NOT NULL,
        source_event TEXT,
        metadata TEXT NOT NULL,
        author TEXT NOT NULL,
        task_id TEXT,
        created_at REAL NOT NULL,
        updated_at REAL NOT NULL,
        withdrawn_at REAL
    )""",
    "CREATE INDEX knowledge_by_title ON knowledge (title)",
    "CREATE INDEX knowledge_of_files ON knowledge (files) WHERE files != '[]'",
    "CREATE TABLE search_backlog (document INTEGER PRIMARY KEY)",
    """CREATE VIRTUAL TABLE search_index USING fts5 (
        key, data, tags, joined, tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    *_searchable("events", 1, "content"),
    *_searchable("notes", 2, "body"),
    *_searchable("knowledge", 3, "title, content, files, withdrawn_at"),
    f"INSERT INTO search_backlog SELECT {1 << 40} + seq FROM events",
    f"INSERT INTO search_backlog SELECT {2 << 40} + seq FROM notes",
)

SHARED_MEMORY = (
    """CREATE TABLE entries (
        seq INTEGER PRIMARY KEY,
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        version INTEGER NOT NULL,
        clock TEXT NOT NULL,
        writer TEXT NOT NULL,
        updated_at REAL NOT NULL,
        expires_at REAL,
        removed_at REAL,
        used_at REAL NOT NULL,
        uses INTEGER NOT NULL DEFAULT 0,
        seen_by TEXT NOT NULL DEFAULT '[]',
        confidence REAL NOT NULL,
        tags TEXT NOT NULL,
        metadata TEXT NOT NULL,
        data TEXT NOT NULL,
        UNIQUE (scope, key)
    )""",
    "CREATE INDEX entries_by_time ON entries (scope, updated_at) WHERE removed_at IS NULL",
    "CREATE INDEX entries_by_writer ON entries (writer, scope, updated_at)",
    """CREATE TABLE merge_rules (
        pattern TEXT PRIMARY KEY,
        strategy TEXT NOT NULL,
        created_at REAL NOT NULL,
        updated_at REAL NOT NULL
    )""",
    """CREATE TABLE conflicts (
        id TEXT PRIMARY KEY,
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        strategy TEXT NOT NULL,
        status TEXT NOT NULL,
        created_at REAL NOT NULL,
        resolved_at REAL,
        resolved_by TEXT,
        local TEXT NOT NULL,
        remote TEXT NOT NULL,
        resolved TEXT NOT NULL
    )""",
    """CREATE TABLE tasks (
        id TEXT PRIMARY KEY,
        description TEXT NOT NULL,
        status TEXT NOT NULL,
        started_by TEXT NOT NULL,
        started_at REAL NOT NULL,
        ended_at REAL,
        metadata TEXT NOT NULL,
        result TEXT NOT NULL
    )""",
    """CREATE TABLE artifacts (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        type TEXT NOT NULL,
        author TEXT NOT NULL,
        task_id TEXT,
        created_at REAL NOT NULL,
        metadata TEXT NOT NULL,
        content TEXT NOT NULL
    )""",
    """CREATE TABLE registrations (
        name TEXT PRIMARY KEY COLLATE NOCASE,
        machine TEXT NOT NULL,
        status TEXT NOT NULL,
        capabilities TEXT NOT NULL,
        endpoint TEXT,
        task TEXT,
        metadata TEXT NOT NULL,
        registered_at REAL NOT NULL,
        seen_at REAL NOT NULL,
        left_at REAL
    )""",
    "ALTER TABLE notes ADD COLUMN type TEXT NOT NULL DEFAULT 'note'",
    "ALTER TABLE notes ADD COLUMN is_json INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE note_reads ADD COLUMN delivered_at REAL",
    *_searchable("entries", 4, "data, tags, expires_at, removed_at"),
    *_searchable("artifacts", 5, "name, content"),
)

MUTES = (
    """CREATE TABLE mutes (
        id TEXT NOT NULL,
        worktree TEXT NOT NULL,
        other TEXT NOT NULL,
        path TEXT,
        regions TEXT NOT NULL,
        name TEXT NOT NULL,
        created_at REAL NOT NULL
    )""",
)

SYNC = (
    "CREATE TABLE outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, key TEXT)",
    "CREATE INDEX outbox_by_key ON outbox (kind, key)",
    "CREATE TABLE sync_state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE remote_peers (machine TEXT PRIMARY KEY, peers TEXT NOT NULL)",
    """CREATE TABLE remote_work (
        key TEXT PRIMARY KEY,
        machine TEXT NOT NULL,
        worktree TEXT NOT NULL,
        branch TEXT,
        base TEXT NOT NULL,
        arrived_at REAL NOT NULL,
        files TEXT NOT NULL
    )""",
    "CREATE TABLE remote_files (path TEXT, key TEXT, revision INT, PRIMARY KEY (path, key))",
    "CREATE INDEX remote_files_by_key ON remote_files (key)",
)

# Marks and scripts without spaces now give other terms. Text in ASCII gives the same.
SEARCH_TERMS = (
    """INSERT OR IGNORE INTO search_backlog SELECT rowid FROM search_index
        WHERE length(CAST(key || data || tags AS BLOB)) > length(key || data || tags)""",
)

NOTE_ENDS = ("CREATE TABLE note_ends (note_id TEXT NOT NULL PRIMARY KEY, ends_at REAL NOT NULL)",)

# The work of `memory/screening.py`: rows to look at, and the files that events quote.
SCREENING = (
    "CREATE TABLE unscreened (kind TEXT, number INTEGER, PRIMARY KEY (kind, number)) WITHOUT ROWID",
    *(
        f"INSERT INTO unscreened SELECT '{table}', rowid FROM {table}"
        for table in ("events", "notes", "knowledge", "sessions", "tasks", "registrations", "peers")
    ),
    """CREATE TRIGGER screen_new_event AFTER INSERT ON events BEGIN
        INSERT INTO unscreened VALUES ('events', new.seq) ON CONFLICT DO NOTHING; END""",
    """CREATE TABLE quoted_files (
        project TEXT, worktree TEXT, path TEXT, seq INTEGER,
        PRIMARY KEY (project, worktree, path, seq)
    ) WITHOUT ROWID""",
    "CREATE INDEX quoted_files_by_event ON quoted_files (seq)",
    """CREATE TRIGGER forget_quoted_files AFTER DELETE ON events BEGIN
        DELETE FROM quoted_files WHERE seq = old.seq; END""",
    # The next upkeep then screens the archives too.
    """UPDATE recollections SET subject = 'has remains', value = 'true'
        WHERE subject = 'last upkeep'""",
)

STRETCHES = (
    """CREATE TABLE stretches (
        id TEXT NOT NULL PRIMARY KEY,
        project TEXT NOT NULL,
        worktree TEXT NOT NULL,
        path TEXT NOT NULL,
        base TEXT NOT NULL,
        final TEXT NOT NULL,
        began_at REAL NOT NULL,
        ended_at REAL NOT NULL,
        writers TEXT NOT NULL,
        marks TEXT NOT NULL
    )""",
    "CREATE INDEX stretches_by_file ON stretches (path, project, ended_at)",
    """CREATE INDEX events_by_turn ON events
        (iif(json_valid(content), json_extract(content, '$.turn'), NULL))
        WHERE action IN ('turn_prompt', 'turn_stop')""",
)

NAMED_FILES = (
    """CREATE TABLE named_files (
        project TEXT NOT NULL,
        name TEXT NOT NULL,
        path TEXT NOT NULL,
        at REAL NOT NULL,
        tip TEXT,
        sketch TEXT NOT NULL,
        PRIMARY KEY (project, name, path)
    )""",
    "CREATE INDEX named_files_elsewhere ON named_files (project, name) WHERE path != name",
)

CUES = (
    """CREATE TABLE search_cues (
        shelf INTEGER, cue TEXT, document INTEGER, PRIMARY KEY (shelf, cue, document)
    ) WITHOUT ROWID""",
    """CREATE TABLE search_cue_lists (
        document INTEGER PRIMARY KEY, shelf INTEGER NOT NULL, cues TEXT NOT NULL
    )""",
    f"INSERT OR IGNORE INTO search_backlog SELECT {3 << 40} + seq FROM knowledge",
    f"""INSERT OR IGNORE INTO search_backlog SELECT {1 << 40} + seq FROM events
        WHERE action IN ('decision', 'turn_prompt')""",
)

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    PEERS_AND_CLAIMS,
    HOOKS,
    TIMELINE_AND_KNOWLEDGE,
    SHARED_MEMORY,
    MUTES,
    SYNC,
    SEARCH_TERMS,
    NOTE_ENDS,
    SCREENING,
    STRETCHES,
    NAMED_FILES,
    CUES,
)
