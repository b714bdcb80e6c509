//! Every link between the pages leads to a file, and to a heading that it has.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{Event, Options, Parser, Tag};
use walkdir::WalkDir;

fn pages() -> Vec<PathBuf> {
    let root = super::checkout();
    let docs = WalkDir::new(root.join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let others =
        ["README.md", "CHANGELOG.md", "tests/interop/README.md", "tests/editors/README.md"];
    docs.filter(|path| path.is_file()).chain(others.map(|page| root.join(page))).collect()
}

/// As GitHub derives it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    if wanted.is_empty() {
        return target.exists();
    }
    let text = fs::read_to_string(target).unwrap_or_default();
    Parser::new(&text).into_offset_iter().any(|(event, range)| {
        matches!(event, Event::Start(Tag::Heading { .. })) && anchor(&text[range]) == wanted
    })
}

#[test]
fn no_link_is_broken() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. }) = event else { continue };
            checked += 1;
            if !link.starts_with("https://") && !leads_somewhere(&page, &link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(checked > 0 && broken.is_empty(), "{broken:#?}");
}
