//! What users say about things: votes, comments, reviews, bookmarks, follows, reports and issues.

use rusqlite::{Connection, Transaction, params};
use serde::Deserialize;

use super::sql::{Sql, Time, new_id, now, record};
use super::{assets, identity, worlds};
use crate::error::{at_most, filled};
use crate::{Error, Result};

const LONG_TEXT: usize = 16 * 1024;

/// A kind of thing, spelled as in a path.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Assets,
    Worlds,
    Comments,
    Users,
}

#[derive(Deserialize)]
pub struct Target {
    kind: Kind,
    guid: String,
}

impl Target {
    /// The guid, provided that the user may see the thing and `action` applies to its kind.
    fn open_to(&self, db: &Connection, user: &str, action: &str) -> Result<&str> {
        let guid = self.guid.as_str();
        match (self.kind, action) {
            (Kind::Worlds, _) => drop(worlds::visible(db, user, guid)?),
            (Kind::Assets, action) if action != "follow" => drop(assets::visible(db, user, guid)?),
            (Kind::Users, "follow") => drop(identity::profile(db, guid)?),
            (Kind::Comments, "vote") => {
                let visible = "SELECT guid FROM comments c WHERE guid = ? AND coalesce(
                    (SELECT audience FROM assets WHERE guid = c.target),
                    (SELECT audience FROM worlds WHERE guid = c.target)) IN ('*', ?)";
                db.first::<String>(visible, [guid, user])?
                    .ok_or_else(|| Error::missing("comment", guid))?;
            }
            _ => return Err(Error::NotFound(format!("this kind of target takes no {action}"))),
        }
        Ok(guid)
    }
}

record!(Comment {
    guid: String,
    parent: Option<String>,
    author_user_id: String,
    author: String,
    body: String,
    score: i64,
    created_at: Time,
});

const COMMENTS: &str = "
    SELECT guid, parent, user AS author_user_id, username AS author, body, score,
           c.created AS created_at
    FROM comments c JOIN users ON users.id = user";

record!(Review {
    reviewer: String,
    compat_tier: String,
    usability: Option<u8>,
    code_quality: Option<u8>,
    performance: Option<u8>,
    verdict: Option<String>,
    shim_asset_guid: Option<String>,
    created_at: Time,
});

const REVIEWS: &str = "
    SELECT username AS reviewer, compat_tier, usability, code_quality, performance, verdict,
           (SELECT guid FROM assets WHERE guid = shim AND audience IN ('*', ?1)) AS shim_asset_guid,
           r.created AS created_at
    FROM reviews r JOIN users ON users.id = user WHERE asset = ?2";

record!(
    /// How a thing stands with the caller and with everyone.
    Standing { my_vote: i64, bookmarked: bool, following: bool, follower_count: i64, comment_count: i64 }
);

#[derive(Deserialize)]
pub struct NewComment {
    body: String,
    parent: Option<String>,
}

#[derive(Deserialize)]
pub struct NewReview {
    compat_tier: String,
    usability: Option<i64>,
    code_quality: Option<i64>,
    performance: Option<i64>,
    verdict: Option<String>,
    shim_asset_guid: Option<String>,
}

#[derive(Deserialize)]
pub struct NewPull {
    asset_guid: String,
    with_compat_layer: Option<bool>,
    resolved_commit: Option<String>,
}

#[derive(Deserialize)]
pub struct Report {
    reason: String,
    note: Option<String>,
}

#[derive(Deserialize)]
pub struct Issue {
    body: String,
    title: Option<String>,
    kind: Option<String>,
    plugin_version: Option<String>,
    harness: Option<String>,
}

fn one_of(field: &str, value: &str, choices: &[&str]) -> Result<()> {
    let refusal = || Error::Invalid(format!("{field} takes one of {}", choices.join(", ")));
    if choices.contains(&value) { Ok(()) } else { Err(refusal()) }
}

/// Sets the user's vote, bookmark or follow; 0 takes it back.
pub fn mark(tx: &Transaction, user: &str, target: &Target, mark: &str, value: i64) -> Result<()> {
    let guid = target.open_to(tx, user, mark)?;
    tx.run("REPLACE INTO marks VALUES (?, ?, ?, ?)", params![guid, mark, user, value]).map(drop)
}

/// Casts a vote, and returns the target's new score.
pub fn vote(tx: &Transaction, user: &str, target: &Target, value: i64) -> Result<i64> {
    one_of("value", &value.to_string(), &["1", "-1", "0"])?;
    mark(tx, user, target, "vote", value)?;
    let table = match target.kind {
        Kind::Assets => "assets",
        Kind::Worlds => "worlds",
        Kind::Comments | Kind::Users => "comments",
    };
    let tally = "(SELECT sum(value) FROM marks WHERE target = ?1 AND mark = 'vote')";
    let update = format!("UPDATE {table} SET score = {tally} WHERE guid = ?1 RETURNING score");
    tx.one(&update, [&target.guid])
}

pub fn standing(db: &Connection, user: &str, guid: &str) -> Result<Standing> {
    db.one(
        "SELECT coalesce(sum(value) FILTER (WHERE mark = 'vote' AND user = ?1), 0) AS my_vote,
                count(*) FILTER (WHERE mark = 'bookmark' AND user = ?1) AS bookmarked,
                count(*) FILTER (WHERE mark = 'follow' AND user = ?1) AS following,
                count(*) FILTER (WHERE mark = 'follow') AS follower_count,
                (SELECT count(*) FROM comments WHERE target = ?2) AS comment_count
         FROM marks WHERE target = ?2 AND value <> 0",
        [user, guid],
    )
}

pub fn comment(tx: &Transaction, user: &str, target: &Target, new: &NewComment) -> Result<Comment> {
    filled("body", &new.body, LONG_TEXT)?;
    let target = target.open_to(tx, user, "comment")?;
    if let Some(parent) = &new.parent {
        let sibling = "SELECT guid FROM comments WHERE guid = ? AND target = ?";
        tx.first::<String>(sibling, [parent, target])?
            .ok_or_else(|| Error::missing("parent comment", parent))?;
    }
    let guid = new_id("cmt");
    tx.run(
        "INSERT INTO comments (guid, target, user, parent, body, created) VALUES (?, ?, ?, ?, ?, ?)",
        params![guid, target, user, new.parent, new.body, now()],
    )?;
    tx.one(&format!("{COMMENTS} WHERE guid = ?"), [guid])
}

/// Oldest first.
pub fn comments(db: &Connection, user: &str, target: &Target) -> Result<Vec<Comment>> {
    let target = target.open_to(db, user, "comment")?;
    db.all(&format!("{COMMENTS} WHERE target = ? ORDER BY c.rowid"), [target])
}

/// Replaces the user's earlier review of the asset.
pub fn review(tx: &Transaction, user: &str, asset: &str, new: &NewReview) -> Result<Review> {
    one_of("compat_tier", &new.compat_tier, &["compatible", "shim", "incompatible"])?;
    at_most("verdict", new.verdict.as_deref(), 600)?;
    for (field, grade) in [
        ("usability", new.usability),
        ("code_quality", new.code_quality),
        ("performance", new.performance),
    ] {
        if grade.is_some_and(|grade| !(0..=100).contains(&grade)) {
            return Err(Error::Invalid(format!("{field} takes a whole number from 0 to 100")));
        }
    }
    for guid in [asset].into_iter().chain(new.shim_asset_guid.as_deref()) {
        assets::visible(tx, user, guid)?;
    }
    tx.run(
        "REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            asset,
            user,
            new.compat_tier,
            new.usability,
            new.code_quality,
            new.performance,
            new.verdict,
            new.shim_asset_guid,
            now()
        ],
    )?;
    tx.one(&format!("{REVIEWS} AND user = ?1"), [user, asset])
}

pub(super) fn reviews(db: &Connection, user: &str, asset: &str) -> Result<Vec<Review>> {
    db.all(&format!("{REVIEWS} ORDER BY r.rowid DESC"), [user, asset])
}

pub fn pull(tx: &Transaction, user: &str, world: &str, new: &NewPull) -> Result<()> {
    at_most("resolved_commit", new.resolved_commit.as_deref(), 200)?;
    worlds::owned(tx, user, world)?;
    let asset = assets::visible(tx, user, &new.asset_guid)?;
    let commit = new.resolved_commit.as_deref().unwrap_or(&asset.commit_id);
    assets::record_pull(tx, world, &asset.guid, new.with_compat_layer == Some(true), Some(commit))
}

pub fn report(tx: &Transaction, user: &str, target: &Target, report: &Report) -> Result<()> {
    filled("reason", &report.reason, 200)?;
    at_most("note", report.note.as_deref(), LONG_TEXT)?;
    let target = target.open_to(tx, user, "report")?;
    let row = params![target, user, report.reason, report.note, now()];
    tx.run("REPLACE INTO reports VALUES (?, ?, ?, ?, ?)", row).map(drop)
}

/// Stores an issue, and returns its id.
pub fn file_issue(tx: &Transaction, install: &str, issue: &Issue) -> Result<String> {
    let kind = issue.kind.as_deref().unwrap_or("bug");
    one_of("kind", kind, &["bug", "feedback", "report"])?;
    filled("body", &issue.body, LONG_TEXT)?;
    at_most("title", issue.title.as_deref(), 200)?;
    tx.one(
        "INSERT INTO issues VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        params![
            new_id("iss"),
            install,
            kind,
            issue.title,
            issue.body,
            issue.plugin_version,
            issue.harness,
            now()
        ],
    )
}
