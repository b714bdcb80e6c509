//! The built-in tools' descriptions and schemas. Deriving them would slow the server's start,
//! so a test derives them into `declared.jsonl`, and the binary reads a tool's line from there.

use super::schema::Described;

const LINES: &str = include_str!("declared.jsonl");

#[cfg(not(test))]
#[expect(clippy::extra_unused_type_parameters, reason = "the test's form of this needs it")]
pub(super) fn describe<Declaration>(name: &str) -> Described {
    let start = format!("[\"{name}\",");
    let line = LINES.lines().find(|line| line.starts_with(&start)).unwrap_or_default();
    let read: (&str, _) = serde_json::from_str(line).expect("a test keeps the file up to date");
    read.1
}

#[cfg(test)]
pub(super) fn describe<Declaration: schemars::JsonSchema>(_name: &str) -> Described {
    let settings = schemars::generate::SchemaSettings::default();
    let mut generator = settings.with(|it| it.inline_subschemas = true).into_generator();
    let mut schema = Declaration::json_schema(&mut generator).to_value();
    let is_open = schema["additionalProperties"] == true;
    super::schema::make_portable(&mut schema);
    let mut schema = schema.as_object_mut().map(std::mem::take).unwrap_or_default();
    schema.entry("properties").or_insert(serde_json::json!({}));
    let description =
        schema.shift_remove("description").and_then(|it| it.as_str().map(str::to_owned));
    Described { description: description.unwrap_or_default(), schema: schema.into(), is_open }
}

#[test]
fn the_file_says_what_the_declarations_do() {
    let line =
        |tool: &super::Tool| serde_json::json!([tool.name, *tool.described]).to_string() + "\n";
    let derived: String = super::built_in_tools(&std::sync::Weak::new()).iter().map(line).collect();
    if std::env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/tools/declared.jsonl");
        return std::fs::write(file, derived).unwrap();
    }
    assert!(derived == LINES, "Run: INSTA_UPDATE=always cargo test --workspace --lib");
}
