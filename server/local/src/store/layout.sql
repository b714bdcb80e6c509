-- Version 5. An asset is a folder at any depth, its dependencies are pinned, and libraries are in /source/libs.

-- An asset's `path` starts below /source. Its `name` is that of its folder, without the type.
DROP INDEX assets_by_name;
DROP VIEW asset_files;
ALTER TABLE assets RENAME COLUMN name TO path;
ALTER TABLE assets ADD COLUMN name TEXT NOT NULL DEFAULT '';
UPDATE assets SET name = path;
CREATE INDEX assets_by_name ON assets (name);
CREATE VIEW asset_files AS
SELECT assets.id AS asset, version_files.path, content
FROM assets JOIN version_files USING (version) JOIN blobs ON blobs.id = blob;

-- `reach` is the folder nearest to /source that a version's requires pass through. It is NULL if one
-- starts at /source. `pins` is a JSON list of {guid, commit, path}; no commit means the same push.
ALTER TABLE versions ADD COLUMN path TEXT NOT NULL DEFAULT '';
ALTER TABLE versions ADD COLUMN reach TEXT DEFAULT '';
ALTER TABLE versions RENAME COLUMN dependencies TO pins;

-- Earlier versions listed only guids. Each gets the version that its author had installed, or else
-- the one that was the latest.
UPDATE versions SET path = own.path, pins = (
    SELECT json_group_array(json_object('guid', needed.guid, 'path', coalesce(needed.path, ''), 'commit', iif(
        needed.world = own.world, NULL, coalesce(
            (SELECT commit_id FROM pulls JOIN pushes ON pushes.world = needed.world AND commit_id = resolved_commit
             WHERE pulls.asset = needed.guid AND pulls.world = own.world AND pushes.id < versions.last_push),
            (SELECT commit_id FROM pushes WHERE world = needed.world AND id < versions.last_push ORDER BY id DESC),
            needed.commit_id))))
    FROM (
        SELECT listed.value AS guid, assets.path, assets.world, assets.commit_id
        FROM json_each(versions.pins) listed LEFT JOIN assets ON assets.guid = listed.value
    ) needed)
FROM assets own WHERE own.id = versions.asset;

-- A version whose requires do not all start with a dot works only at its own path.
UPDATE versions SET reach = NULL WHERE EXISTS (
    SELECT 1 FROM version_files JOIN blobs ON blobs.id = blob
    WHERE version = versions.id AND version_files.path GLOB '*.lua*'
        AND CAST(content AS TEXT) GLOB '*require[( ][''"][^.@]*');

-- JSON: which files outside its assets a push has published too. Earlier pushes published none.
ALTER TABLE pushes ADD COLUMN loose TEXT;

-- A library stays where it was if its new place is taken.
CREATE TEMP TABLE mounts AS
SELECT world, path AS old, '/source/libs/@' || substr(path, 12) AS new, modified FROM entries mount
WHERE path GLOB '/libraries/*' AND path NOT GLOB '/libraries/*/*' AND blob ISNULL AND NOT EXISTS (
    SELECT 1 FROM entries WHERE world = mount.world
        AND (path = '/source/libs/@' || substr(mount.path, 12) OR (path = '/source/libs' AND blob NOTNULL)));

INSERT OR IGNORE INTO entries SELECT world, '/source/libs', NULL, NULL, modified FROM mounts;
UPDATE entries SET path = new || substr(path, length(old) + 1) FROM mounts
WHERE mounts.world = entries.world AND substr(path || '/', 1, length(old) + 1) = old || '/';
UPDATE OR IGNORE step_entries SET path = new || substr(path, length(old) + 1) FROM mounts JOIN steps USING (world)
WHERE steps.id = step AND substr(path || '/', 1, length(old) + 1) = old || '/';
DELETE FROM entries AS folder WHERE path = '/libraries' AND world IN (SELECT world FROM mounts)
    AND NOT EXISTS (SELECT 1 FROM entries WHERE world = folder.world AND path GLOB '/libraries/*');
UPDATE worlds SET revision = revision + 1 WHERE guid IN (SELECT world FROM mounts);
DROP TABLE mounts;
