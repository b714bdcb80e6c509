//! Installs, the codes that link them to accounts, and profiles.

use rusqlite::{Connection, Transaction, params};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::sql::{MINUTE, Sql, Time, new_id, now, record};
use super::{BUILT_IN, OWNER};
use crate::error::{at_most, filled};
use crate::{Error, Result};

pub const CODE_SECONDS: i64 = 600;

record!(#[derive(Clone)] Install { id: String, user: Option<String>, made_account: bool });

record!(Profile {
    user_id: String,
    username: String,
    display_name: Option<String>,
    bio: Option<String>,
    pronouns: Option<String>,
    created_at: Time,
});

record!(Approval { install_name: String, username: String });

#[derive(Deserialize)]
pub struct Registration {
    install_name: String,
    public_key: String,
}

#[derive(Deserialize)]
pub struct ProfileChange {
    display_name: Option<String>,
    bio: Option<String>,
    pronouns: Option<String>,
}

#[derive(serde::Serialize)]
pub struct Credential {
    pub install_id: String,
    pub install_secret: String,
}

impl Credential {
    pub fn generate() -> std::io::Result<Self> {
        let install_secret = format!("zms_{}", hex::encode(random::<32>()?));
        Ok(Self { install_id: new_id("ins"), install_secret })
    }
}

/// Secrets are 256 random bits, so a fast hash is enough.
pub fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

fn random<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes)
}

/// Counts an attempt, unless `actor` has made `limit` of them in the last `period`.
fn attempt(
    tx: &Transaction,
    what: &'static str,
    actor: &str,
    limit: i64,
    period: i64,
) -> Result<()> {
    let now = now();
    tx.run("DELETE FROM attempts WHERE expires <= ?", [now])?;
    let (made, frees): (i64, i64) = tx.one(
        "SELECT count(*), coalesce(min(expires), 0) FROM attempts WHERE action = ? AND actor = ?",
        [what, actor],
    )?;
    if made >= limit {
        return Err(Error::RateLimited { what, seconds: (frees - now) / 1000 + 1 });
    }
    tx.run("INSERT INTO attempts VALUES (?, ?, ?)", params![what, actor, now + period]).map(drop)
}

/// Every caller is on loopback, so all of them count as one address.
const THIS_MACHINE: &str = "loopback";

pub fn register(tx: &Transaction, install: &Registration) -> Result<Credential> {
    filled("install_name", &install.install_name, 200)?;
    filled("public_key", &install.public_key, 1024)?;
    attempt(tx, "registrations", THIS_MACHINE, 10, 60 * MINUTE)?;
    let credential = Credential::generate()?;
    tx.run(
        "INSERT INTO installs (id, secret_hash, name, public_key, created) VALUES (?, ?, ?, ?, ?)",
        params![
            credential.install_id,
            hash(&credential.install_secret),
            install.install_name,
            install.public_key,
            now()
        ],
    )?;
    Ok(credential)
}

pub fn install(db: &Connection, secret_hash: &str) -> Result<Option<Install>> {
    db.first("SELECT id, user, made_account FROM installs WHERE secret_hash = ?", [secret_hash])
}

pub fn unlink(tx: &Transaction, install: &str) -> Result<()> {
    tx.run("DELETE FROM link_codes WHERE install = ?", [install])?;
    tx.run("UPDATE installs SET user = NULL, made_account = 0 WHERE id = ?", [install]).map(drop)
}

/// Replaces the install's live code. With no `username` it will link to the owner.
pub fn new_code(tx: &Transaction, install: &str, username: Option<&str>) -> Result<String> {
    // 32 symbols, with none of I, O, 0 and 1.
    const SYMBOLS: &[u8; 32] = b"ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
    let username = username.map(str::trim).filter(|name| !name.is_empty());
    at_most("suggested_username", username, 64)?;
    if let Some(name) = username
        && account(tx, name)?.as_deref() == Some(BUILT_IN)
    {
        return Err(Error::Invalid(format!("the username {name:?} is reserved; choose another")));
    }
    attempt(tx, "link codes", install, 5, MINUTE)?;
    let code = String::from_iter(random::<8>()?.map(|n| char::from(SYMBOLS[usize::from(n % 32)])));
    tx.run("DELETE FROM link_codes WHERE install = ? OR expires <= ?", params![install, now()])?;
    tx.run(
        "INSERT INTO link_codes (code, install, username, expires) VALUES (?, ?, ?, ?)",
        params![code, install, username, now() + CODE_SECONDS * 1000],
    )?;
    Ok(format!("{}-{}", &code[..4], &code[4..]))
}

/// Links the install that holds a code, however it was typed. An unknown code is `None` and not
/// an error, so that the guess is kept and counts against the limit.
pub fn approve(tx: &Transaction, typed: &str) -> Result<Option<Approval>> {
    attempt(tx, "approvals", THIS_MACHINE, 30, MINUTE)?;
    let code: String = typed.chars().filter(char::is_ascii_alphanumeric).collect();
    let Some((install, username)): Option<(String, Option<String>)> = tx.first(
        "DELETE FROM link_codes WHERE code = upper(?) AND expires > ? RETURNING install, username",
        params![code, now()],
    )?
    else {
        return Ok(None);
    };
    let made = tx.run(
        "INSERT OR IGNORE INTO users (id, username, created) SELECT ?1, ?2, ?3 WHERE ?2 NOTNULL",
        params![new_id("usr"), username, now()],
    )?;
    let user = username.map_or(Ok(Some(OWNER.into())), |name| account(tx, &name))?;
    tx.first(
        "UPDATE installs SET user = ?1, made_account = ?2 WHERE id = ?3
         RETURNING name AS install_name, (SELECT username FROM users WHERE id = ?1) AS username",
        params![user, made > 0, install],
    )
}

fn account(db: &Connection, username: &str) -> Result<Option<String>> {
    db.first("SELECT id FROM users WHERE username = ?", [username])
}

pub fn profile(db: &Connection, user: &str) -> Result<Profile> {
    db.first("SELECT id AS user_id, created AS created_at, * FROM users WHERE id = ?", [user])?
        .ok_or_else(|| Error::missing("user", user))
}

/// An absent field stays, and an empty one is cleared.
pub fn change_profile(tx: &Transaction, user: &str, change: &ProfileChange) -> Result<Profile> {
    at_most("display_name", change.display_name.as_deref(), 64)?;
    at_most("bio", change.bio.as_deref(), 2048)?;
    at_most("pronouns", change.pronouns.as_deref(), 32)?;
    tx.run(
        "UPDATE users SET display_name = nullif(coalesce(?, display_name), ''),
             bio = nullif(coalesce(?, bio), ''), pronouns = nullif(coalesce(?, pronouns), '')
         WHERE id = ?",
        params![change.display_name, change.bio, change.pronouns, user],
    )?;
    profile(tx, user)
}
