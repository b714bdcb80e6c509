//! The Rust functions under `vfs`. Each takes Zero's table of options, and refuses a key that it does not know.

use mlua::{Lua, LuaString, Result, Value};
use serde::Deserialize;

use super::functions::Functions;
use super::json;
use crate::Error;
use crate::engine::{World, file_methods, parse, path};
use crate::store::files::{PRIVATE, SOURCE};

#[derive(Deserialize)]
struct VfsOptions {
    /// Where a relative path starts.
    root: Option<String>,
    overwrite: Option<bool>,
    recursive: Option<bool>,
    /// Holds back importers and change hooks, of which this engine has none.
    #[serde(rename = "quiet")]
    _quiet: Option<bool>,
}

/// The absolute path, and the options. `known` are those that the function has besides `root`.
fn read_arguments(
    lua: &Lua,
    path: &str,
    options: &Value,
    known: &[&str],
) -> Result<(String, VfsOptions)> {
    let (given, known) = (json::from_lua(lua, options)?, [&["root"], known].concat());
    let is_known = match given.as_object() {
        Some(given) => given.keys().all(|key| known.contains(&key.as_str())),
        None => given.is_null() || given == serde_json::json!([]),
    };
    if !is_known {
        return Err(Error::Invalid(format!(
            "{given} is not a table of the options {}",
            known.join(", ")
        ))
        .into());
    }
    let options: VfsOptions = parse(given)?;
    let root = options.root.as_deref().map_or(Ok(SOURCE.into()), path::parse)?;
    Ok((path::resolve(&root, path)?, options))
}

fn locate(lua: &Lua, (path, options): (String, Value)) -> Result<String> {
    Ok(read_arguments(lua, &path, &options, &[])?.0)
}

pub fn add(host: &Functions<World>) -> Result<()> {
    host.add("read", |lua, world, arguments| {
        let path = locate(lua, arguments)?;
        lua.create_string(world.read(|files| files.read(&path))?)
    })?;
    host.add("exists", |lua, world, arguments| {
        let path = locate(lua, arguments)?;
        Ok(world.read(|files| files.stat(&path))?.is_some())
    })?;
    host.add("list", |lua, world, arguments| {
        let folder = locate(lua, arguments)?;
        json::to_lua(lua, &world.read(|files| file_methods::listing(files, &folder))?)
    })?;
    host.add("walk", |lua, world, arguments| {
        let folder = locate(lua, arguments)?;
        let entries = world.read(|files| files.walk(&folder))?.into_iter();
        Ok(entries.filter(|entry| !entry.is_folder()).map(|entry| entry.path).collect::<Vec<_>>())
    })?;
    host.add("mkdir", |lua, world, arguments| {
        let folder = locate(lua, arguments)?;
        Ok(world.write(|files| files.make_folder(&folder))?)
    })?;
    host.add("write", |lua, world, (path, content, options): (String, LuaString, Value)| {
        let (path, options) = read_arguments(lua, &path, &options, &["overwrite", "quiet"])?;
        Ok(world.write(|files| {
            if options.overwrite == Some(false) && files.stat(&path)?.is_some() {
                return Err(Error::Invalid(format!("{path} exists, and overwrite is false")));
            }
            files.write(&path, &content.as_bytes())
        })?)
    })?;
    host.add("remove", |lua, world, (path, options): (String, Value)| {
        let as_flag = options.as_boolean();
        let options = if as_flag.is_some() { Value::Nil } else { options };
        let (path, options) = read_arguments(lua, &path, &options, &["recursive"])?;
        Ok(world.write(|files| {
            if path == SOURCE || path == PRIVATE {
                return Err(Error::Invalid(format!(
                    "{path} cannot be removed; name what is in it"
                )));
            }
            if files.entry(&path)?.is_folder() && options.recursive.or(as_flag) != Some(true) {
                return Err(Error::Invalid(format!(
                    "{path} is a folder; to delete it, pass {{ recursive = true }}"
                )));
            }
            files.remove(&path, true)
        })?)
    })
}
