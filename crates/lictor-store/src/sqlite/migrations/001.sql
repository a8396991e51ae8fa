-- Times are milliseconds since 1970. Amounts are decimal strings. Hashes are 32 bytes.

CREATE TABLE store (
    id         TEXT NOT NULL,
    digest_key BLOB NOT NULL,
    probed_at  INTEGER
) STRICT;

-- `body` is the canonical text that was hashed. The columns before it only index it.
CREATE TABLE journal (
    seq     INTEGER PRIMARY KEY,
    time    INTEGER NOT NULL,
    agent   TEXT,
    call_id INTEGER,
    notable INTEGER NOT NULL,
    body    TEXT NOT NULL,
    hash    BLOB NOT NULL,
    payload TEXT
) STRICT;
CREATE INDEX journal_notable ON journal (seq) WHERE notable;

-- As indexes, these three would cost every commit a page each. So they are filled at every 256th
-- record, and readers also look through the records since then.
CREATE VIEW journal_tail AS SELECT * FROM journal WHERE seq > (SELECT max(seq) & ~255 FROM journal);
CREATE TABLE journal_by_call (
    call_id INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (call_id, seq)
) STRICT, WITHOUT ROWID;
CREATE TABLE journal_by_agent (
    agent TEXT NOT NULL,
    seq   INTEGER NOT NULL,
    PRIMARY KEY (agent, seq)
) STRICT, WITHOUT ROWID;
CREATE TABLE journal_erasable (
    time INTEGER NOT NULL,
    seq  INTEGER NOT NULL,
    PRIMARY KEY (time, seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE calls (
    id          INTEGER PRIMARY KEY,
    parent_id   INTEGER,
    agent       TEXT NOT NULL,
    tool        TEXT,
    action      TEXT,
    effect      TEXT NOT NULL,
    key         BLOB,
    fingerprint BLOB NOT NULL,
    digest      BLOB NOT NULL,
    created_at  INTEGER NOT NULL,
    state       TEXT NOT NULL,
    code        TEXT,
    rule        TEXT,
    holds_key   INTEGER NOT NULL,
    undelivered INTEGER NOT NULL,
    asks        TEXT,
    approvals   TEXT,
    bookings    TEXT,
    updated_at  INTEGER NOT NULL,
    expires_at  INTEGER,
    instance    INTEGER,
    request_seq INTEGER,
    outcome_seq INTEGER,
    parked_by   INTEGER,
    run         TEXT,
    mandates    TEXT
) STRICT;
CREATE UNIQUE INDEX calls_by_key ON calls (key) WHERE holds_key;
CREATE INDEX calls_by_agent ON calls (agent);
CREATE INDEX calls_by_parent ON calls (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX calls_by_run ON calls (run) WHERE run IS NOT NULL;
CREATE INDEX calls_undelivered ON calls (fingerprint) WHERE undelivered;
CREATE INDEX calls_unsettled ON calls (state)
    WHERE state <> 'completed' AND state <> 'failed' AND state <> 'refused';

-- A window that lasts for ever runs from 0 to the greatest integer.
CREATE TABLE accounts (
    window_end   INTEGER NOT NULL,
    window_start INTEGER NOT NULL,
    budget       TEXT NOT NULL,
    scope        TEXT NOT NULL,
    unit         TEXT NOT NULL,
    spent        TEXT NOT NULL,
    held         TEXT NOT NULL,
    PRIMARY KEY (window_end, window_start, budget, scope, unit)
) STRICT, WITHOUT ROWID;

CREATE TABLE spending (
    hour   INTEGER NOT NULL,
    budget TEXT NOT NULL,
    scope  TEXT NOT NULL,
    unit   TEXT NOT NULL,
    amount TEXT NOT NULL,
    PRIMARY KEY (hour, budget, scope, unit)
) STRICT, WITHOUT ROWID;

CREATE TABLE items (
    shelf      TEXT NOT NULL,
    key        TEXT NOT NULL,
    version    INTEGER NOT NULL,
    due_at     INTEGER,
    expires_at INTEGER,
    value      TEXT NOT NULL,
    PRIMARY KEY (shelf, key)
) STRICT;
CREATE INDEX items_due ON items (shelf, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX items_expiring ON items (expires_at) WHERE expires_at IS NOT NULL;

-- A grant that is revoked or used up leaves this table. The journal remembers it.
CREATE TABLE grants (
    id         INTEGER PRIMARY KEY,
    agent      TEXT NOT NULL,
    expires_at INTEGER,
    terms      TEXT NOT NULL
) STRICT;
CREATE INDEX grants_by_agent ON grants (agent);

-- `hash` is the SHA-256 of the address's secret. One that is revoked leaves this table.
CREATE TABLE connectors (
    agent      TEXT PRIMARY KEY,
    hash       BLOB NOT NULL UNIQUE,
    person     TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE instances (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    started_at INTEGER NOT NULL
) STRICT;
