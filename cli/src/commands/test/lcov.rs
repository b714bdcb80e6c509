//! Coverage in the format of lcov, which editors and CI services read.

use std::collections::BTreeMap;

/// For each file as it is shown, how often each of its lines ran.
pub type Lines = BTreeMap<String, BTreeMap<usize, u64>>;

pub fn render(files: &Lines) -> String {
    let mut text = String::new();
    for (path, lines) in files {
        text += &format!("SF:{path}\n");
        text.extend(lines.iter().map(|(line, hits)| format!("DA:{line},{hits}\n")));
        let hit = lines.values().filter(|hits| **hits > 0).count();
        text += &format!("LF:{}\nLH:{hit}\nend_of_record\n", lines.len());
    }
    text
}
