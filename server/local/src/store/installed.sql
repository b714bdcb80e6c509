-- Version 2. The assets that a world installed, with the SHA-256 of each as it was then.
CREATE TABLE installed (
    world TEXT NOT NULL REFERENCES worlds (guid) ON DELETE CASCADE,
    digest TEXT NOT NULL,
    asset TEXT NOT NULL,
    PRIMARY KEY (world, digest)
) WITHOUT ROWID;
