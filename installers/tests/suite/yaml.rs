//! What is particular to the YAML editor.

use serde_json::{Value, json};
use zeromind_installers::edit::{Format::Yaml, Refusal, Step};

const ENTRY: &str = "s:\n  z:\n    c: x\n";

fn set(text: &str) -> Result<String, Refusal> {
    Yaml.set(text, &["s".into(), "z".into()], &json!({"c": "x"}))
}

#[test]
fn an_entry_follows_the_layout_of_its_file_and_leaves_no_trace() {
    for (before, after) in [
        ("", ENTRY),
        ("# mine\n", &format!("# mine\n{ENTRY}")),
        ("---\n", &format!("---\n{ENTRY}")),
        ("s:\n", ENTRY),
        ("s: # none\nt: 1.10", "s: # none\n  z:\n    c: x\nt: 1.10"),
        ("s: {}\n", "s: {z: {c: x}}\n"),
        ("s: {\n  o: on, # why\n}\n", "s: {\n  o: on, # why\n  z: {c: x},\n}\n"),
        ("s:\n    o: 1\n# t\nt: 2\n", "s:\n    o: 1\n    z:\n        c: x\n# t\nt: 2\n"),
        ("s:\n  o:\n    a: 1\n    # b: 2\n", "s:\n  o:\n    a: 1\n    # b: 2\n  z:\n    c: x\n"),
        ("t: |\n  # text\n\n# end\n", &format!("t: |\n  # text\n{ENTRY}\n# end\n")),
        ("t: |+\n  text\n\n", &format!("t: |+\n  text\n\n{ENTRY}")),
        ("# t\nt: |\n  text", &format!("{ENTRY}# t\nt: |\n  text")),
        ("d: &d\n  o: 1\ns:\n  <<: *d\n", "d: &d\n  o: 1\ns:\n  <<: *d\n  z:\n    c: x\n"),
        ("d: &d {o: 1}\n<<: *d\n", &format!("d: &d {{o: 1}}\n<<: *d\n{ENTRY}")),
    ] {
        assert_eq!(set(before).unwrap(), after);
        let at = ["s".into(), "z".into()];
        let added = &at[..=Yaml.get(before, &at).unwrap().depth];
        assert_eq!(Yaml.remove(after, added).unwrap(), before);
    }
}

#[test]
fn a_null_gives_way_and_an_emptied_parent_reads_as_empty() {
    assert_eq!(set("s: ~ # none\n").unwrap(), "s: # none\n  z:\n    c: x\n");
    assert_eq!(set("s: !!null\n").unwrap(), ENTRY);
    let emptied = Yaml.remove(ENTRY, &["s".into(), "z".into()]).unwrap();
    assert_eq!(Yaml.get(&emptied, &["s".into()]).unwrap().value, Some(json!({})));
}

#[test]
fn an_item_joins_its_list_at_any_indentation() {
    let at = ["s".into(), Step::Item(json!({"name": "z"}))];
    for (before, after) in [
        ("s:\n", "s:\n  - name: z\n    a:\n      - b\n"),
        ("s:\n- name: o\nt: 1\n", "s:\n- name: o\n- name: z\n  a:\n  - b\nt: 1\n"),
        ("t:\n- 1\ns:\n", "t:\n- 1\ns:\n- name: z\n  a:\n  - b\n"),
        ("s: []\n", "s: [{name: z, a: [b]}]\n"),
    ] {
        assert_eq!(Yaml.set(before, &at, &json!({"name": "z", "a": ["b"]})).unwrap(), after);
        let updated = Yaml.set(after, &at, &json!({"a": ["c"]})).unwrap();
        assert_eq!(updated, after.replace('b', "c"));
        assert_eq!(Yaml.remove(&updated, &at).unwrap(), before);
    }
}

#[test]
fn a_lone_string_becomes_the_first_item() {
    let at = ["read".into(), Step::Item(json!("OURS.md"))];
    for (before, after) in [
        ("read: a, b.md # why\n", "read:\n  - a, b.md # why\n  - OURS.md\n"),
        ("read:\n  'a'\n", "read:\n  -  'a'\n  - OURS.md\n"),
        ("read: >-\n  a", "read:\n- >-\n  a\n- OURS.md"),
        ("read: !!str a\n", "read:\n  - !!str a\n  - OURS.md\n"),
        ("{read: a}", "{read: [a, OURS.md]}"),
        ("read: OURS.md\n", "read: OURS.md\n"),
    ] {
        assert_eq!(Yaml.remove(before, &at).unwrap() == before, before != after);
        assert_eq!(Yaml.set(before, &at, &json!("OURS.md")).unwrap(), after);
    }
}

#[test]
fn a_string_that_could_be_read_as_something_else_is_quoted() {
    let written = |text: &str| Yaml.set("", &[text.into()], &json!(text)).unwrap();
    let words =
        "yes No ON y null ~ 1.10 0x1F 1_000 12:30 2024-01-02 .inf nan e3 = << *a &a !a - @a";
    for text in words.split(' ').chain(["", " a", "a: b", "a #b", "a,b", "C:\\x", "a\nb"]) {
        assert_eq!(written(text), format!("{0}: {0}\n", Value::from(text)));
    }
    assert_eq!(written("\u{85}"), "\"\\u0085\": \"\\u0085\"\n");
    assert_eq!(written("/bin/z-1.0"), "/bin/z-1.0: /bin/z-1.0\n");
}

#[test]
fn an_inherited_entry_that_is_right_stays() {
    let text = "d: &d {c: x}\ns:\n  z:\n    <<: [*d, {c: y}]\n";
    assert_eq!(set(text).unwrap(), text);
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause_and_no_secret() {
    let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}], ", n - 1)).collect();
    let (open, close) = ("[".repeat(60), "]".repeat(60));
    for (text, line, cause) in [
        ("SECRET: 1\n'SECRET': 2\n", 2, "duplicate key"),
        ("a: SECRET\n---\nb: 1\n", 2, "second YAML document"),
        ("s:\n\to: SECRET\n", 2, "tab"),
        ("s:\n    o: SECRET\n  p: 1\n", 3, "invalid YAML"),
        ("a: 1\nb: *SECRET\n", 2, "anchor"),
        ("a: &SECRET [*SECRET]\n", 1, "contains itself"),
        ("\ns: SECRET\n", 2, "`s` must be a map"),
        ("\nt: |\n  SECRET\u{85}s: {}\n", 2, "U+0085"),
        ("a: SECRET\rb: 1\r", 1, "lone CR"),
        ("- SECRET\n", 1, "must be a map"),
        ("d: &d {o: SECRET}\ns: *d\n", 2, "comes from a YAML anchor"),
        ("d: &d\n  s: {o: SECRET}\n<<: *d\n", 3, "comes from a YAML anchor"),
        ("s: &s {o: SECRET}\nt: *s\n", 1, "disturbing other settings"),
        (&format!("{{a0: &a0 SECRET, {bomb}}}"), 1, "aliases repeat too much"),
        (&format!("a: &a {open}{close}\nb: {open}*a{close}\n"), 2, "nesting"),
        (&"- ".repeat(100_000), 1, "nesting"),
        (&"[".repeat(100_000), 1, "limit"),
    ] {
        let refusal = set(text).unwrap_err();
        assert!(refusal.cause.contains(cause) && !refusal.cause.contains("SECRET"), "{refusal}");
        assert_eq!(refusal.line, line, "{refusal}");
    }
}
