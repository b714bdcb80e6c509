//! What a name says of a file. `is_litter` and `is_loaded` take a name that is `folded`.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use zeromind_common::{Os, files::Staged, layout::LUAU_CONFIG};

use crate::base::PROJECT_FILE;

/// What systems and editors leave behind.
#[rustfmt::skip]
const LITTER: &[&str] = &[
    ".ds_store", "__macosx", "icon\r", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin",
    "system volume information", ".directory", "4913",
];
const LITTER_STARTS: &[&str] =
    &["._", "~$", ".#", ".~lock.", ".fuse_hidden", ".nfs", Staged::PREFIX];
#[rustfmt::skip]
const LITTER_ENDINGS: &[&str] = &[
    "~", ":zone.identifier", ".swp", ".swx", ".kate-swp", "___jb_tmp___", "___jb_old___", ".crdownload",
    ".crswap",
];

/// Agents read these in any folder, and editors act on these, often by running what they name.
#[rustfmt::skip]
const LOADED_ANYWHERE: &[&str] = &[
    PROJECT_FILE, "agent.md", "agents.md", "agents.local.md", "agents.override.md", "claude.md",
    "claude.local.md", "copilot-instructions.md", "gemini.md", "qwen.md", "skill.md",
    "aftman.toml", "biome.json", "biome.jsonc", "cargo.toml", "foreman.toml", "mise.toml",
    "package.json", "pyproject.toml", "rokit.toml", "rust-toolchain", "rust-toolchain.toml",
    "tsconfig.json",
];
#[rustfmt::skip]
const LOADED_AT_TOP: &[&str] = &[
    "conventions.md", "crush.md", "crush.local.md", "grok.md", "hermes.md", "kimi.md", "soul.md",
    "warp.md",
];
#[rustfmt::skip]
const LOADED_ENDINGS: &[&str] = &[
    ".agent.md", ".chatmode.md", ".instructions.md", ".mdc", ".prompt.md", ".code-workspace",
    ".sublime-project",
];

/// No tool takes a file of these kinds for its settings, or runs it unasked.
#[rustfmt::skip]
const INERT_KINDS: &[&str] = &[
    "luau", "wgsl", "glsl", "md", "txt", "csv", "tsv", "log", "bin",
    "png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "tga", "ktx2", "dds", "hdr", "exr", "psd",
    "glb", "gltf", "obj", "mtl", "fbx", "stl", "ply",
    "wav", "ogg", "mp3", "flac", "opus", "mp4", "webm", "ttf", "otf", "woff", "woff2",
];
/// They are inert with no extension too, and they are the documents that are named in capitals.
const DOCUMENTS: &[&str] =
    &["readme", "license", "licence", "copying", "changelog", "credits", "notice", "todo"];
/// The texts that build tools read start so.
const BUILD_TEXTS: &[&str] = &["cmakelists", "conanfile", "constraints", "meson", "requirements"];

/// This machine's programs, as opposed to a world's, and their shortcuts.
#[rustfmt::skip]
const PROGRAM_KINDS: &[&str] = &[
    "bash", "bat", "cjs", "cmake", "cmd", "command", "csproj", "cts", "desktop", "dll", "dylib", "exe",
    "fish", "go", "gradle", "hta", "jar", "java", "js", "jsx", "kts", "lnk", "mjs", "mk", "msi", "mts",
    "nix", "php", "pl", "ps1", "psm1", "pth", "py", "pyc", "rb", "rs", "scf", "sh", "so", "ts", "tsx",
    "url", "vbs", "zsh",
];
#[rustfmt::skip]
const BUILD_FILES: &[&str] = &[
    "cmakelists.txt", "dockerfile", "gemfile", "gnumakefile", "justfile", "makefile", "pom.xml",
    "pytest.ini", "rakefile", "setup.cfg", "tox.ini",
];
/// Folders at the top in which a tool looks for its settings or its tasks.
const TOOL_FOLDERS: &[&str] = &["mise", "mise-tasks", "lefthook", "gradle"];

const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];

/// A world spells every name in Unicode's composed form. macOS may give the other.
pub(super) fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}

/// The same for all the spellings that some disk takes for one name.
pub(super) fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // macOS may drop these from a name. Lower case alone would miss that `ſ` is taken for `s`.
    let is_dropped =
        |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    composed(&name.replace(is_dropped, "")).to_uppercase().to_lowercase()
}

pub(super) fn is_litter(name: &str) -> bool {
    LITTER.contains(&name)
        || LITTER_STARTS.iter().any(|start| name.starts_with(start))
        || LITTER_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (name.starts_with('#') && name.ends_with('#'))
}

pub(super) fn is_loaded(name: &str, is_at_top: bool) -> bool {
    LOADED_ANYWHERE.contains(&name)
        || (is_at_top && LOADED_AT_TOP.contains(&name))
        || LOADED_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a file at this path is known to make no program run. The top of a folder is where tools
/// look, so there its kind must be known. It takes the path as it is spelled.
pub(super) fn is_inert(path: &str) -> bool {
    let name = folded(super::last_part(path));
    let (stem, kind) = name.rsplit_once('.').unwrap_or((&name, ""));
    if name == LUAU_CONFIG {
        return true;
    }
    if let Some((top, _)) = path.split_once('/') {
        let is_program = PROGRAM_KINDS.contains(&kind) || BUILD_FILES.contains(&&*name);
        return !is_program && !TOOL_FOLDERS.contains(&&*folded(top));
    }
    match kind {
        "" | "md" if DOCUMENTS.contains(&stem) => true,
        // Each new agent has its instructions in a file of its own, named in capitals.
        "md" => path[..path.rfind('.').unwrap_or(0)]
            .contains(|c: char| c.is_alphabetic() && !c.is_uppercase()),
        "txt" => !BUILD_TEXTS.iter().any(|start| stem.starts_with(start)),
        _ => INERT_KINDS.contains(&kind),
    }
}

/// Why this system cannot have a file of that name.
pub(super) fn fault_of(name: &str, os: Os) -> Option<&'static str> {
    let turns_text = |c| matches!(c, '\u{202a}'..='\u{202e}');
    if name.contains('\\') {
        Some("has a backslash")
    } else if ["", ".", ".."].contains(&name) {
        Some("would lead to another folder")
    } else if name.contains(|c: char| c.is_control() || turns_text(c)) {
        Some("has an invisible character")
    } else if os == Os::Windows && !is_legal_on_windows(name) {
        Some("is not allowed on Windows")
    } else {
        None
    }
}

fn is_legal_on_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    let is_port =
        port.is_some_and(|digit| digit.chars().count() == 1 && digit.starts_with(char::is_numeric));
    let is_device = is_port || WINDOWS_DEVICES.contains(&stem.as_str());
    !is_device && !name.contains(['<', '>', ':', '"', '|', '?', '*']) && !name.ends_with(['.', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_refuses_devices_streams_and_names_that_it_would_change() {
        for name in ["a:b", "nul", "NUL.luau", "com1.txt", "LPT²", "aux .a", "a.", "a ", "a?", "C:"]
        {
            assert!(fault_of(name, Os::Windows).is_some(), "{name}");
            assert_eq!(fault_of(name, Os::Linux), None, "{name}");
        }
        for name in ["console.luau", "com10", "a b.c", "null"] {
            assert_eq!(fault_of(name, Os::Windows), None, "{name}");
        }
    }

    #[test]
    fn at_the_top_only_known_kinds_are_inert_and_below_it_all_but_programs() {
        let runs = "lefthook.yaml mise/config.toml eslint.config.mts Makefile conftest.py deno.json Taskfile.yml \
                    xmake.lua CMakeLists.txt requirements-dev.txt GOOSE.md HEAD unheard-of tests/conftest.py \
                    a/RUN.BAT a/Makefile a/b.test.tsx a/pytest.ini a/b_test.go";
        for path in runs.split_whitespace() {
            assert!(!is_inert(path), "{path}");
        }
        let inert = "main.luau README.md LICENSE notes.md 说明.md Sky.PNG a.txt a/asset.json a/b.yaml meshes/head a/b.new";
        for path in inert.split_whitespace() {
            assert!(is_inert(path), "{path}");
        }
    }
}
