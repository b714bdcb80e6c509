//! What a path in a world says of its file. Each path here starts below `/source`.

/// Gives `require` its aliases. It is the one hidden file that belongs to a world.
pub const LUAU_CONFIG: &str = ".luaurc";
/// The start of each library's folder. The library's name follows.
pub const LIBRARY_PREFIX: &str = "libs/@";
/// The Zero engine's own library.
pub const BUILT_IN_LIBRARY: &str = "libs/@builtin";

/// The folder of the library that `path` is, or is in.
pub fn library_of(path: &str) -> Option<&str> {
    let name = path.strip_prefix(LIBRARY_PREFIX)?;
    Some(&path[..LIBRARY_PREFIX.len() + name.find('/').unwrap_or(name.len())])
}

/// A path without its ending, if it is that of a Luau file.
pub fn luau_stem(path: &str) -> Option<&str> {
    path.strip_suffix(".luau").or(path.strip_suffix(".lua"))
}

pub fn is_test_file(path: &str) -> bool {
    luau_stem(&path.to_ascii_lowercase())
        .is_some_and(|stem| stem.ends_with(".test") || stem.ends_with(".spec"))
}

/// The name and the type of an asset, from a folder's name such as `Spin.component`.
pub fn name_and_type(folder_name: &str) -> Option<(&str, &str)> {
    folder_name.rsplit_once('.').filter(|(name, kind)| !name.is_empty() && is_type(kind))
}

pub fn is_type(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_suffix_is_its_type() {
        for (folder, expected) in [
            ("Spin.component", Some(("Spin", "component"))),
            ("old.town.sceneModule", Some(("old.town", "sceneModule"))),
            ("models", None),
            ("v1.2", None),
            (".cache", None),
            ("a.b c", None),
        ] {
            assert_eq!(name_and_type(folder), expected, "{folder}");
        }
    }

    #[test]
    fn only_a_folder_of_libs_with_an_at_sign_is_a_library() {
        assert_eq!(["libs/@a", "libs/@a/b/c"].map(library_of), [Some("libs/@a"); 2]);
        assert_eq!(["libs", "libs/a", "a/libs/@b"].map(library_of), [None; 3]);
    }

    #[test]
    fn tests_have_either_suffix_and_either_ending() {
        assert!(["a.test.luau", "b/a.spec.lua", "A.Test.luau"].into_iter().all(is_test_file));
        assert!(!["test.luau", "a.test.json", "a.test/b.luau"].into_iter().any(is_test_file));
    }
}
