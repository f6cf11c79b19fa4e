-- A changed page gets a new id and no id is used twice, so a count and the highest id tell any change.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository TEXT NOT NULL,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    format TEXT NOT NULL,
    content_id TEXT NOT NULL,
    changed_at TEXT NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (repository, url)
);
