//! The editors' exact output, and what they refuse.

use serde_json::json;
use zeromind_installers::edit::{
    Format::{self, Json, Json5, Jsonc, Toml},
    Refusal, Step, markdown,
};

fn set(format: Format, text: &str) -> Result<String, Refusal> {
    format.set(text, &["s".into(), "z".into()], &json!({"c": "x", "a": ["y"]}))
}

#[test]
fn an_entry_follows_the_layout_of_its_file() {
    let spread =
        "{\n  \"s\": {\n    \"z\": {\n      \"c\": \"x\",\n      \"a\": [\"y\"]\n    }\n  }\n}\n";
    for (format, before, after) in [
        (Json, "", spread),
        (Json, "{}\n", spread),
        (Json, "{\n  \"s\": null\n}\n", spread),
        (Jsonc, "// mine\n", &format!("// mine\n\n{spread}")),
        (Json, r#"{"n":1.10e0}"#, r#"{"n":1.10e0,"s":{"z":{"c":"x","a":["y"]}}}"#),
        (Json, r#"{"h":"\ud83d"}"#, r#"{"h":"\ud83d","s":{"z":{"c":"x","a":["y"]}}}"#),
        (Json5, "{s: {z: {c: 'old', t: 0x1F}}}", r#"{s: {z: {c: "x", t: 0x1F, "a": ["y"]}}}"#),
        (
            Jsonc,
            "{\n\t\"s\": {\n\t\t\"z\": {\n\t\t\t\"c\": \"x\" // why\n\t\t}\n\t},\n}",
            "{\n\t\"s\": {\n\t\t\"z\": {\n\t\t\t\"c\": \"x\", // why\n\t\t\t\"a\": [\"y\"]\n\t\t}\n\t},\n}",
        ),
        (Toml, "", "[s.z]\nc = \"x\"\na = [\"y\"]\n"),
        (Toml, "n = 20.0\n# end\n", "n = 20.0\n# end\n\n[s.z]\nc = \"x\"\na = [\"y\"]\n"),
        (Toml, "[s.z]\n c = 'old' # why\n[t]", "[s.z]\n c = \"x\" # why\n a = [\"y\"]\n[t]"),
        (Toml, "s.o.c = 1\n[t]\n", "s.o.c = 1\ns.z = { c = \"x\", a = [\"y\"] }\n[t]\n"),
        (Toml, "s = { o.c = 1 }", "s = { o.c = 1, z = { c = \"x\", a = [\"y\"] } }"),
    ] {
        assert_eq!(set(format, before).unwrap(), after);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause_and_no_secret() {
    let deep = "[".repeat(100_000);
    for (format, text, line, cause) in [
        (Json, "{\"a\": \"SECRET\"\n \"b\": 1}", 1, "Expected comma"),
        (Json, "{\n// SECRET\n}", 2, "Comments are not allowed"),
        (Jsonc, "{\"a\":\n SECRET}", 2, "invalid JSON"),
        (Jsonc, "{\"s\": {\"SECRET\": 1},\n\"s\": {}}", 2, "duplicate key"),
        (Json, "{\n\"s\": [\"SECRET\"]}", 2, "`s` must be a map"),
        (Json, "{\"s\": {\n\"z\": \"SECRET\"}}", 2, "`z` must be a map"),
        (Json, "[]", 1, "must be a map"),
        (Json, &deep, 1, "nesting"),
        (Toml, "a = 1\n[s.SECRET", 2, "invalid TOML"),
        (Toml, "a = SECRET", 1, "invalid TOML"),
        (Toml, "[s.z]\n[s.z]\n", 2, "duplicate key"),
        (Toml, "\n[[s]]\n", 2, "`s` must be a map"),
        (Toml, &format!("a = {deep}"), 1, "invalid TOML"),
    ] {
        let refusal = set(format, text).unwrap_err();
        assert!(refusal.cause.contains(cause) && !refusal.cause.contains("SECRET"), "{refusal}");
        assert_eq!(refusal.line, line, "{refusal}");
    }
}

#[test]
fn an_item_of_a_list_is_added_updated_and_removed() {
    let at = ["s".into(), Step::Item(json!({"name": "z"}))];
    for (format, before, after) in [
        (Json, r#"{"s":[{"name":"o"}]}"#, r#"{"s":[{"name":"o"},{"name":"z","c":1}]}"#),
        (Toml, "s = [\n  1, # one\n]\n", "s = [\n  1, # one\n  { name = \"z\", c = 1 },\n]\n"),
    ] {
        assert_eq!(format.set(before, &at, &json!({"name": "z", "c": 1})).unwrap(), after);
        let updated = format.set(after, &at, &json!({"name": "z", "c": 2})).unwrap();
        assert_eq!(updated, after.replace("\":1", "\":2").replace("= 1", "= 2"));
        assert_eq!(format.remove(&updated, &at).unwrap(), before);
    }
}

#[test]
fn removal_keeps_the_comments_beside_the_entry() {
    for (format, before, after) in [
        (Jsonc, "{\n // a\n \"z\": 1,\n // b\n \"o\": 2\n}", "{\n // a\n // b\n \"o\": 2\n}"),
        (Jsonc, "{\"o\": 2, // a\n \"z\": 1}", "{\"o\": 2 // a\n }"),
        (Toml, "[z]\na = 1\n# b\n[o]\n[z.env]\nc = 2\n", "# b\n[o]\n"),
    ] {
        assert_eq!(format.remove(before, &["z".into()]).unwrap(), after);
    }
}

#[test]
fn unpaired_and_doubled_markers_are_refused() {
    let block = markdown::set("", "text\n").unwrap();
    for (text, line) in [
        ("mine\n<!-- BEGIN ZEROMIND -->\nmine too\n", 2),
        ("<!-- END ZEROMIND -->\n", 1),
        (&block.repeat(2), 5),
    ] {
        assert_eq!(markdown::set(text, "text\n").unwrap_err().line, line);
    }
}
