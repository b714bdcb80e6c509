//! Describes the service's tools in schemas that every harness takes, and in little room.

use std::sync::Arc;

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::Counterparts;
use crate::base::{Json, Toolset, excerpt, without_nulls};
use crate::tools::{
    Tool,
    schema::{Described, make_portable},
    world_names::NAMING,
};

const MAX_TOOLS: usize = 55;
const MAX_BYTES: usize = 24_000;
/// The keys of a listed tool, and its annotations.
const FRAME_BYTES: usize = 114;
/// A longer schema is left to `zeromind_help`, so that one tool cannot crowd out the others.
const MAX_SCHEMA_BYTES: usize = 2000;
const DESCRIPTION_CHARACTERS: usize = 200;
const NOTE_CHARACTERS: usize = 80;

/// None for each tool that there is no room for. Any room left over goes to the arguments'
/// descriptions. The service's own tools get theirs first, since our manual does not cover them.
pub(super) fn describe_within_limits(
    kept: &[Arc<Tool>],
    served: &[Counterparts],
) -> Vec<Option<Described>> {
    let kept: Vec<_> = kept.iter().filter(|tool| tool.toolset != Toolset::Zerolang).collect();
    let mut free_places = MAX_TOOLS.saturating_sub(kept.len());
    let mut room =
        MAX_BYTES.saturating_sub(kept.iter().map(|it| size(it.name(), &it.described)).sum());
    let mut take_room = |bytes| room.checked_sub(bytes).map(|left| room = left).is_some();
    let mut listed = Vec::new();
    let mut fuller_forms = Vec::new();
    for pair in served {
        let (name, full) = (&pair.name, describe(pair));
        let brief = without_notes(&full);
        let brief_bytes = size(name, &brief);
        let fits = free_places > 0 && take_room(brief_bytes);
        if fits {
            free_places -= 1;
            let more_bytes = size(name, &full).saturating_sub(brief_bytes);
            fuller_forms.push((listed.len(), full, more_bytes));
        }
        listed.push(fits.then_some(brief));
    }
    for (at, full, more_bytes) in fuller_forms.into_iter().rev() {
        if take_room(more_bytes) {
            listed[at] = Some(full);
        }
    }
    listed
}

pub(super) fn describe_briefly(pair: &Counterparts) -> Described {
    without_notes(&describe(pair))
}

fn describe(pair: &Counterparts) -> Described {
    let ours = pair.ours.as_ref().map(|ours| &*ours.described);
    let mut schema = match (pair.theirs.as_ref(), ours) {
        (Some(theirs), _) if theirs.lists_any() => Value::from(theirs.input_schema.clone()),
        (_, Some(ours)) => json!({ "properties": ours.schema["properties"] }),
        _ => json!({ "properties": {} }),
    };
    schema["type"] = json!("object");
    make_portable(&mut schema);
    if let Some(ours) = &pair.ours {
        let added = ours.adapter.as_ref().map_or(&[][..], |adapter| adapter.adding);
        add_ours(&mut schema, added, &ours.described.schema["properties"]);
    }
    let Value::Object(mut schema) = schema else { return Described::default() };
    schema.shift_remove("description");
    edit_notes(&mut schema, &|note| Some(shortened(note, NOTE_CHARACTERS)));
    let theirs = || {
        shortened(
            pair.theirs.as_ref().and_then(|it| it.description.as_deref()).unwrap_or(""),
            DESCRIPTION_CHARACTERS,
        )
    };
    let description = ours.map_or_else(theirs, |ours| ours.description.clone());
    Described { description, schema: Arc::new(schema), is_open: true }
}

/// A harness holds a call to the schema, so the schema has to admit what we document.
fn add_ours(schema: &mut Value, added: &[&str], ours: &Value) {
    for (name, theirs) in schema["properties"].as_object_mut().into_iter().flatten() {
        if let (Some(Value::Array(choices)), Some(documented)) =
            (theirs.get_mut("enum"), ours[name]["enum"].as_array())
        {
            let more: Vec<_> =
                documented.iter().filter(|it| !choices.contains(it)).cloned().collect();
            choices.extend(more);
        }
    }
    for name in added {
        schema["properties"][name] = ours[name].clone();
    }
    // Each way to name a world will do, so none is required.
    if let Some(Value::Array(required)) =
        schema.get_mut("required").filter(|_| added.contains(&"name"))
    {
        required.retain(|name| !NAMING.iter().any(|naming| name == naming));
    }
}

fn without_notes(described: &Described) -> Described {
    let mut schema = JsonObject::clone(&described.schema);
    edit_notes(&mut schema, &|_| None);
    if Json::of(&schema).text().len() > MAX_SCHEMA_BYTES {
        schema = without_nulls(&json!({ "type": "object", "properties": {} }));
    }
    Described { schema: Arc::new(schema), ..described.clone() }
}

fn edit_notes(schema: &mut JsonObject, edit: &impl Fn(&str) -> Option<String>) {
    let note = schema.shift_remove("description").and_then(|note| edit(note.as_str()?));
    for (keyword, value) in schema.iter_mut() {
        match (keyword.as_str(), value) {
            ("items", Value::Object(items)) => edit_notes(items, edit),
            ("properties", Value::Object(properties)) => {
                properties
                    .values_mut()
                    .filter_map(Value::as_object_mut)
                    .for_each(|it| edit_notes(it, edit));
            }
            _ => {}
        }
    }
    schema.extend(note.map(|note| ("description".into(), json!(note))));
}

/// The whole sentences that fit, or else the start of the first.
fn shortened(text: &str, characters: usize) -> String {
    let start = excerpt(text, characters).replace('\n', " ");
    match start.rfind(". ").filter(|_| start.ends_with('…')) {
        Some(end) => start[..=end].to_owned(),
        None => start,
    }
}

/// A listing has the name twice, once as the title.
fn size(name: &str, Described { description, schema, .. }: &Described) -> usize {
    FRAME_BYTES + 2 * name.len() + Json::of(&(description, schema)).text().len()
}
