CREATE TABLE agents (
    name TEXT PRIMARY KEY,
    client TEXT NOT NULL,
    root TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    first_seen TEXT NOT NULL,
    last_seen TEXT NOT NULL
);

-- A room covers one repository, or everything under a folder, or, with neither, everybody.
CREATE TABLE rooms (
    name TEXT PRIMARY KEY,
    repository TEXT,
    folder TEXT,
    description TEXT NOT NULL,
    creator TEXT NOT NULL,
    created_at TEXT NOT NULL
);

-- Joining and leaving by hand, which overrule the scope.
CREATE TABLE room_choices (
    agent TEXT NOT NULL,
    room TEXT NOT NULL REFERENCES rooms (name),
    joined INTEGER NOT NULL,
    PRIMARY KEY (agent, room)
) WITHOUT ROWID;

-- The body comes last, so that reading an envelope never follows its overflow pages.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    room TEXT NOT NULL REFERENCES rooms (name),
    sequence INTEGER NOT NULL,
    sender TEXT NOT NULL,
    session TEXT NOT NULL,
    time TEXT NOT NULL,
    root TEXT NOT NULL,
    subject TEXT NOT NULL,
    paths TEXT NOT NULL,
    reply_to INTEGER REFERENCES messages (id),
    body TEXT NOT NULL,
    UNIQUE (room, sequence)
);

-- Every move of a cursor is kept, since a session goes on from where its name stood when it began.
CREATE TABLE room_acks (
    agent TEXT NOT NULL,
    room TEXT NOT NULL REFERENCES rooms (name),
    sequence INTEGER NOT NULL,
    session TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (agent, room, sequence, session)
) WITHOUT ROWID;
