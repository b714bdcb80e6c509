-- Version 1. Times are epoch milliseconds.
-- `audience` says who may see a row: '*' for everyone, a user's id, or '' for nobody.
-- `heat` orders the "hot" sort: each vote or pull counts as twelve hours of recency.

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    username TEXT NOT NULL UNIQUE COLLATE NOCASE,
    display_name TEXT,
    bio TEXT,
    pronouns TEXT,
    created INTEGER NOT NULL
);

CREATE TABLE installs (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    public_key TEXT NOT NULL,
    user TEXT REFERENCES users,
    made_account INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL
);

CREATE TABLE link_codes (
    code TEXT PRIMARY KEY,
    install TEXT NOT NULL UNIQUE REFERENCES installs ON DELETE CASCADE,
    username TEXT,
    expires INTEGER NOT NULL
);

CREATE TABLE attempts (action TEXT NOT NULL, actor TEXT NOT NULL, expires INTEGER NOT NULL);

CREATE TABLE worlds (
    id INTEGER PRIMARY KEY,
    guid TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    owner TEXT NOT NULL REFERENCES users,
    is_public INTEGER NOT NULL,
    install TEXT,
    forked_from TEXT,
    score INTEGER NOT NULL DEFAULT 0,
    pulls INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    deleted INTEGER,
    audience TEXT AS (CASE WHEN deleted NOTNULL THEN '' WHEN is_public THEN '*' ELSE owner END) STORED,
    heat INTEGER AS (updated + (score + pulls) * 43200000) STORED
);
CREATE INDEX worlds_by_owner ON worlds (owner);
CREATE INDEX worlds_by_source ON worlds (forked_from) WHERE forked_from NOTNULL;
CREATE INDEX worlds_in_trash ON worlds (deleted) WHERE deleted NOTNULL;

-- A world's working files; a NULL content is a folder.
CREATE TABLE files (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    path TEXT NOT NULL,
    content BLOB,
    modified INTEGER NOT NULL,
    PRIMARY KEY (world, path)
);

-- What `zm add` took; a NULL content is a deletion.
CREATE TABLE staged (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    path TEXT NOT NULL,
    content BLOB,
    PRIMARY KEY (world, path)
);

CREATE TABLE committed (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    path TEXT NOT NULL,
    content BLOB,
    PRIMARY KEY (world, path)
);

CREATE TABLE commits (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    id TEXT NOT NULL,
    message TEXT NOT NULL,
    created INTEGER NOT NULL,
    pushed INTEGER DEFAULT 0
);
CREATE INDEX commits_by_world ON commits (world);

-- A push that leaves an asset out keeps its row, unpublished, so that it can come back.
CREATE TABLE assets (
    id INTEGER PRIMARY KEY,
    audience TEXT NOT NULL,
    kind TEXT NOT NULL,
    score INTEGER NOT NULL DEFAULT 0,
    pulls INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    heat INTEGER AS (updated + (score + pulls) * 43200000) STORED,
    published INTEGER NOT NULL,
    guid TEXT NOT NULL UNIQUE,
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    name TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    digest INTEGER NOT NULL,
    license TEXT,
    description TEXT NOT NULL,
    UNIQUE (world, name)
);
CREATE INDEX assets_by_kind ON assets (kind, audience);
CREATE INDEX assets_by_heat ON assets (heat, id, audience, kind);
CREATE INDEX assets_by_score ON assets (score, id, audience, kind);
CREATE INDEX assets_by_pulls ON assets (pulls, id, audience, kind);
CREATE INDEX assets_by_age ON assets (created, id, audience, kind);

CREATE TABLE asset_files (
    asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
    path TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (asset, path)
);

-- Tags, languages, capabilities, schemas, the license and dependencies.
CREATE TABLE facets (
    facet TEXT NOT NULL,
    value TEXT NOT NULL COLLATE NOCASE,
    asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
    PRIMARY KEY (facet, value, asset)
) WITHOUT ROWID;
CREATE INDEX facets_by_asset ON facets (asset);

CREATE VIRTUAL TABLE asset_text USING fts5 (
    name, about, readme, source, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);
CREATE VIRTUAL TABLE world_text USING fts5 (
    name, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);

CREATE TABLE pulls (
    asset TEXT NOT NULL REFERENCES assets (guid) ON DELETE CASCADE,
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    with_compat_layer INTEGER NOT NULL,
    resolved_commit TEXT,
    created INTEGER NOT NULL,
    PRIMARY KEY (asset, world)
);
CREATE INDEX pulls_by_world ON pulls (world);

CREATE TABLE reviews (
    asset TEXT NOT NULL REFERENCES assets (guid) ON DELETE CASCADE,
    user TEXT NOT NULL REFERENCES users,
    compat_tier TEXT NOT NULL,
    usability INTEGER,
    code_quality INTEGER,
    performance INTEGER,
    verdict TEXT,
    shim TEXT,
    created INTEGER NOT NULL,
    PRIMARY KEY (asset, user)
);

-- A `target` is the guid of a world, an asset, a comment or a user.
CREATE TABLE comments (
    guid TEXT PRIMARY KEY,
    target TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users,
    parent TEXT,
    body TEXT NOT NULL,
    score INTEGER NOT NULL DEFAULT 0,
    created INTEGER NOT NULL
);
CREATE INDEX comments_by_target ON comments (target);

-- Votes (1 or -1), bookmarks and follows (1).
CREATE TABLE marks (
    target TEXT NOT NULL,
    mark TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users,
    value INTEGER NOT NULL,
    PRIMARY KEY (target, mark, user)
) WITHOUT ROWID;

CREATE TABLE reports (
    target TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users,
    reason TEXT NOT NULL,
    note TEXT,
    created INTEGER NOT NULL,
    PRIMARY KEY (target, user)
);

CREATE TABLE issues (
    id TEXT PRIMARY KEY,
    install TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT,
    body TEXT NOT NULL,
    plugin_version TEXT,
    harness TEXT,
    created INTEGER NOT NULL
);

CREATE TRIGGER world_purged AFTER DELETE ON worlds BEGIN
    DELETE FROM world_text WHERE rowid = old.id;
    DELETE FROM comments WHERE target = old.guid;
    DELETE FROM marks WHERE target = old.guid;
    DELETE FROM reports WHERE target = old.guid;
END;

CREATE TRIGGER asset_purged AFTER DELETE ON assets BEGIN
    DELETE FROM asset_text WHERE rowid = old.id;
    DELETE FROM comments WHERE target = old.guid;
    DELETE FROM marks WHERE target = old.guid;
    DELETE FROM reports WHERE target = old.guid;
END;

CREATE TRIGGER comment_purged AFTER DELETE ON comments BEGIN
    DELETE FROM marks WHERE target = old.guid;
END;

CREATE TRIGGER pull_added AFTER INSERT ON pulls BEGIN
    UPDATE assets SET pulls = pulls + 1 WHERE guid = new.asset;
    UPDATE worlds SET pulls = pulls + 1 WHERE guid = (SELECT world FROM assets WHERE guid = new.asset);
END;

CREATE TRIGGER pull_purged AFTER DELETE ON pulls BEGIN
    UPDATE assets SET pulls = pulls - 1 WHERE guid = old.asset;
    UPDATE worlds SET pulls = pulls - 1 WHERE guid = (SELECT world FROM assets WHERE guid = old.asset);
END;
