-- Version 4. A step has a caller, and can be undone while others' later steps stay.

-- NULL for a step of an earlier version, which is no caller's own.
ALTER TABLE steps ADD COLUMN caller TEXT;
-- The world's revision when the step was made, undone or redone.
ALTER TABLE steps ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;
UPDATE steps SET turn = iif(undone, -id, id - (1 << 50));
DROP INDEX steps_by_world;
CREATE INDEX steps_by_turn ON steps (world, turn);

-- What the step left at the path: a blob, 0 for a folder, or -1 for nothing.
ALTER TABLE step_entries ADD COLUMN expected INTEGER NOT NULL DEFAULT -1;

-- Version 3 took steps strictly in order, so each left what its neighbour holds, or what is there now.
UPDATE step_entries AS own SET expected = coalesce(
    (SELECT iif(existed, coalesce(blob, 0), -1) FROM steps next CROSS JOIN step_entries ON step = next.id
     WHERE next.world = steps.world AND next.undone = steps.undone AND next.turn > steps.turn
        AND path = own.path
     ORDER BY next.turn),
    (SELECT coalesce(blob, 0) FROM entries WHERE world = steps.world AND path = own.path),
    -1)
FROM steps WHERE steps.id = own.step;

-- How often each folder has synced. A database that was restored from a backup has a lower count.
CREATE TABLE sync_counts (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    folder TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (world, folder)
) WITHOUT ROWID;
