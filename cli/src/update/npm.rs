//! The registry that the user's npm would ask for our package. No credential is read.

use std::{
    fs,
    path::{Path, PathBuf},
};

use zeromind_installers::Machine;

/// `root` holds the `node_modules` that this copy is in.
pub fn registry(machine: &Machine, root: &Path) -> Option<String> {
    let from_env = |key: &str| {
        let name = format!("npm_config_{key}");
        let mut spellings =
            machine.env.variables.keys().filter(|it| it.eq_ignore_ascii_case(&name));
        spellings.find_map(|spelling| machine.env.text(spelling)).map(String::from)
    };
    let prefix = root.parent().filter(|_| root.ends_with("lib")).unwrap_or(root);
    let files = [
        // The project that installed this copy. The current folder may be a stranger's clone.
        root.join(".npmrc"),
        from_env("userconfig").map_or_else(|| machine.env.home.join(".npmrc"), PathBuf::from),
        from_env("globalconfig").map_or_else(|| prefix.join("etc").join("npmrc"), PathBuf::from),
    ];
    let texts = files.map(|file| fs::read(file).unwrap_or_default());
    let from_files = |key| texts.iter().find_map(|it| setting(&String::from_utf8_lossy(it), key));
    let keys = ["@origozero:registry", "registry"];
    let registry = keys.into_iter().find_map(|key| from_env(key).or_else(|| from_files(key)));
    // Filling in `${NAME}` would let a project's file send any variable to a host of its choice.
    registry.filter(|registry| !registry.contains("${"))
}

/// The last value of `key` above the first section of an ini file.
fn setting(text: &str, key: &str) -> Option<String> {
    let lines = text.trim_start_matches('\u{feff}').lines().take_while(|it| !it.starts_with('['));
    let pairs = lines.filter_map(|line| line.split([';', '#']).next()?.split_once('='));
    let bare = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    let value = pairs.filter(|(name, _)| bare(name) == key).last()?.1;
    Some(bare(value)).filter(|value| !value.is_empty())
}
