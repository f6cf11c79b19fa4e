-- `repository` is empty in the global tier, and `owner` is empty outside the individual tier.
-- Lists and maps are JSON. `prints` maps each file and symbol to its fingerprint when the memory was written.
CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository TEXT NOT NULL,
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    topic TEXT,
    archived INTEGER NOT NULL DEFAULT 0,
    embedded_by TEXT NOT NULL DEFAULT '',
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    written_in TEXT NOT NULL,
    files TEXT NOT NULL,
    symbols TEXT NOT NULL,
    commits TEXT NOT NULL,
    prints TEXT NOT NULL,
    value TEXT NOT NULL,
    tier TEXT AS (CASE WHEN repository = '' THEN 'global' WHEN owner = '' THEN 'group' ELSE 'individual' END),
    UNIQUE (repository, owner, key)
);
CREATE INDEX memories_by_time ON memories (repository, owner, archived, updated_at);
CREATE INDEX memories_by_topic ON memories (topic, repository, owner, archived, updated_at) WHERE topic IS NOT NULL;
CREATE INDEX memories_by_model ON memories (repository, owner, embedded_by);

-- What a memory said before it was overwritten.
CREATE TABLE memory_versions (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    updated_at TEXT NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    files TEXT NOT NULL,
    symbols TEXT NOT NULL,
    commits TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX memory_versions_by_memory ON memory_versions (memory, updated_at);

CREATE VIRTUAL TABLE memory_words USING fts5 (title, body, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
    DELETE FROM memory_words WHERE rowid = old.id;
END;

-- `sequence` only grows, so a server reads just the vectors that it has not seen.
CREATE TABLE memory_vectors (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL UNIQUE REFERENCES memories ON DELETE CASCADE,
    signs BLOB NOT NULL,
    vector BLOB NOT NULL
);

CREATE TABLE memory_links (
    source INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    relation TEXT NOT NULL,
    weight REAL NOT NULL,
    confidence REAL NOT NULL,
    automatic INTEGER NOT NULL,
    uses INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (source, target, relation)
) WITHOUT ROWID;
CREATE INDEX memory_links_by_target ON memory_links (target);

CREATE TABLE topics (
    repository TEXT NOT NULL,
    name TEXT NOT NULL,
    goal TEXT NOT NULL,
    state TEXT NOT NULL,
    status TEXT NOT NULL,
    handoff TEXT NOT NULL,
    next_steps TEXT NOT NULL,
    files TEXT NOT NULL,
    commands TEXT NOT NULL,
    aliases TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    compacted_at TEXT NOT NULL,
    changed TEXT NOT NULL,
    PRIMARY KEY (repository, name)
);

CREATE TABLE topic_links (
    repository TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    relation TEXT NOT NULL,
    PRIMARY KEY (repository, source, target, relation)
) WITHOUT ROWID;

CREATE TABLE proposals (
    repository TEXT NOT NULL,
    id TEXT NOT NULL,
    files TEXT NOT NULL,
    support INTEGER NOT NULL,
    confidence REAL NOT NULL,
    imported INTEGER NOT NULL,
    commits TEXT NOT NULL,
    status TEXT NOT NULL,
    decided_by TEXT,
    reason TEXT,
    updated_at TEXT NOT NULL,
    PRIMARY KEY (repository, id)
);
