-- Version 3. Contents are stored once, and steps, commits and pushes keep their files.

CREATE TABLE blobs (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, content BLOB NOT NULL);
-- Blobs that lost a use. Each write ends by deleting those that have no other.
CREATE TABLE loose_blobs (id INTEGER PRIMARY KEY);

-- A world's working files; a NULL blob is a folder.
CREATE TABLE entries (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    path TEXT NOT NULL,
    blob INTEGER REFERENCES blobs,
    size INTEGER,
    modified INTEGER NOT NULL,
    PRIMARY KEY (world, path)
) WITHOUT ROWID;
CREATE INDEX entries_by_blob ON entries (blob);
CREATE INDEX toolbox_entries ON entries (world, path) WHERE path GLOB '*.toolbox.luau';

-- Grows with each change to a world's files.
ALTER TABLE worlds ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- What one call changed. `bytes` is about what it takes to keep the step.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    undone INTEGER NOT NULL DEFAULT 0,
    call TEXT NOT NULL,
    tool TEXT NOT NULL,
    bytes INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX steps_by_world ON steps (world, undone);
CREATE INDEX steps_by_call ON steps (call);

-- Each path as it was before its step or, once that is undone, after it.
CREATE TABLE step_entries (
    step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
    path TEXT NOT NULL,
    existed INTEGER NOT NULL,
    blob INTEGER REFERENCES blobs,
    PRIMARY KEY (step, path)
) WITHOUT ROWID;
CREATE INDEX step_entries_by_blob ON step_entries (blob) WHERE blob NOTNULL;

-- Earlier versions kept only the files of a world's latest commit; the others lack `has_files`.
ALTER TABLE commits RENAME TO old_commits;
DROP INDEX commits_by_world;
CREATE TABLE commits (
    number INTEGER PRIMARY KEY,
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    id TEXT NOT NULL,
    message TEXT NOT NULL,
    created INTEGER NOT NULL,
    pushed INTEGER NOT NULL DEFAULT 0,
    has_files INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX commits_by_world ON commits (world);

-- What each commit changed; a NULL blob is a deletion. What is staged has the largest number.
CREATE TABLE commit_files (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    path TEXT NOT NULL,
    number INTEGER NOT NULL,
    blob INTEGER REFERENCES blobs,
    PRIMARY KEY (world, path, number)
) WITHOUT ROWID;
CREATE INDEX commit_files_by_number ON commit_files (world, number);
CREATE INDEX commit_files_by_blob ON commit_files (blob);

CREATE TABLE pushes (
    id INTEGER PRIMARY KEY,
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    commit_id TEXT NOT NULL,
    UNIQUE (world, commit_id)
);

-- An asset as it was over a run of pushes. `dependencies` is a JSON list of guids.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    asset INTEGER NOT NULL REFERENCES assets ON DELETE CASCADE,
    first_push INTEGER NOT NULL,
    last_push INTEGER NOT NULL,
    dependencies TEXT NOT NULL
);
CREATE INDEX versions_by_asset ON versions (asset);
ALTER TABLE assets ADD COLUMN version INTEGER;
CREATE INDEX assets_by_name ON assets (name);

CREATE TABLE version_files (
    version INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
    path TEXT NOT NULL,
    blob INTEGER NOT NULL REFERENCES blobs,
    PRIMARY KEY (version, path)
) WITHOUT ROWID;
CREATE INDEX version_files_by_blob ON version_files (blob);

CREATE TRIGGER entry_replaced AFTER UPDATE OF blob ON entries WHEN old.blob NOTNULL BEGIN
    INSERT INTO loose_blobs VALUES (old.blob) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER entry_deleted AFTER DELETE ON entries WHEN old.blob NOTNULL BEGIN
    INSERT INTO loose_blobs VALUES (old.blob) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER step_entry_deleted AFTER DELETE ON step_entries WHEN old.blob NOTNULL BEGIN
    INSERT INTO loose_blobs VALUES (old.blob) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER commit_file_deleted AFTER DELETE ON commit_files WHEN old.blob NOTNULL BEGIN
    INSERT INTO loose_blobs VALUES (old.blob) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER version_file_deleted AFTER DELETE ON version_files BEGIN
    INSERT INTO loose_blobs VALUES (old.blob) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER step_entry_added AFTER INSERT ON step_entries BEGIN
    UPDATE steps
    SET bytes = bytes + length(new.path)
        + coalesce((SELECT length(content) FROM blobs WHERE id = new.blob), 0)
    WHERE id = new.step;
END;

-- The rest moves the data of version 2.

-- A folder that is an unchanged copy of an installed asset gets the file that now says so.
-- Version 2 knew it by the hash of its name and files.
INSERT OR IGNORE INTO files (world, path, content, modified)
SELECT folder.world, folder.path || '/asset.lock',
    CAST(json_pretty(json_object(
        'version', 1, 'guid', installed.asset, 'world', assets.world,
        'commit', coalesce(pulls.resolved_commit, ''), 'files', json(folder.hashes)
    )) AS BLOB),
    folder.modified
FROM (
    SELECT world, path, modified,
        json_group_object(file, lower(hex(sha256(content)))) AS hashes,
        lower(hex(sha256(CAST(name || group_concat(
            x'00' || file || x'00' || length(content) || x'00' || content, '' ORDER BY file
        ) AS BLOB)))) AS digest
    FROM (
        SELECT d.world, d.path, d.modified, d.name, f.content,
            substr(f.path, length(d.path) + 2) AS file
        FROM (
            SELECT *, substr(path, length(rtrim(path, replace(path, '/', ''))) + 1) AS name
            FROM files WHERE content ISNULL
        ) d
        CROSS JOIN files f ON f.world = d.world AND f.path > d.path || '/' AND f.path < d.path || '0'
        WHERE f.content NOTNULL AND (d.world, d.name) IN
            (SELECT installed.world, name FROM installed JOIN assets ON guid = asset)
    )
    GROUP BY world, path
) folder
JOIN installed USING (world, digest)
JOIN assets ON assets.guid = installed.asset
LEFT JOIN pulls ON pulls.asset = installed.asset AND pulls.world = folder.world
WHERE NOT EXISTS (
    SELECT 1 FROM assets own
    WHERE own.world = folder.world AND own.published AND '/source/' || own.name = folder.path
);

INSERT OR IGNORE INTO blobs (hash, content)
SELECT sha256(content), content FROM (
    SELECT content FROM files UNION ALL SELECT content FROM staged
    UNION ALL SELECT content FROM committed UNION ALL SELECT content FROM asset_files
) WHERE content NOTNULL;

INSERT INTO entries
SELECT world, path, (SELECT id FROM blobs WHERE hash = sha256(files.content)), length(content), modified
FROM files;

INSERT INTO commits
SELECT rowid, world, id, message, created, coalesce(pushed, 0),
    rowid = (SELECT max(rowid) FROM old_commits WHERE world = old.world)
FROM old_commits old;

INSERT INTO commit_files
SELECT world, path, number, (SELECT id FROM blobs WHERE hash = sha256(committed.content))
FROM commits JOIN committed USING (world) WHERE has_files
UNION ALL
SELECT world, path, 9223372036854775807, (SELECT id FROM blobs WHERE hash = sha256(staged.content))
FROM staged;

INSERT INTO pushes (world, commit_id) SELECT DISTINCT world, commit_id FROM assets WHERE published;
INSERT INTO versions
SELECT assets.id, assets.id, pushes.id, pushes.id,
    (SELECT json_group_array(value) FROM facets WHERE asset = assets.id AND facet = 'dependency')
FROM assets JOIN pushes USING (world, commit_id) WHERE published;
UPDATE assets SET version = id WHERE published;
INSERT INTO version_files
SELECT asset, path, (SELECT id FROM blobs WHERE hash = sha256(asset_files.content)) FROM asset_files;

DROP TABLE files;
DROP TABLE staged;
DROP TABLE committed;
DROP TABLE old_commits;
DROP TABLE installed;
DROP TABLE asset_files;

-- The files of each asset's latest version.
CREATE VIEW asset_files AS
SELECT assets.id AS asset, path, content
FROM assets JOIN version_files USING (version) JOIN blobs ON blobs.id = blob;
