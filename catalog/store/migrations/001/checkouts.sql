-- Each git folder as it was last seen, and the repository that it belonged to then.
CREATE TABLE checkouts (
    id TEXT PRIMARY KEY,
    repository TEXT NOT NULL,
    folder TEXT NOT NULL,
    mark TEXT NOT NULL,
    created TEXT NOT NULL,
    head TEXT NOT NULL,
    origin TEXT NOT NULL
);

-- What a checkout wrote, and so takes along to another origin: a memory by its id, a topic or a proposal by its name.
CREATE TABLE contributions (
    checkout TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (checkout, kind, name)
) WITHOUT ROWID;
