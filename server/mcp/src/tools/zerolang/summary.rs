//! The few KB of a compiler's report that an agent needs. Any field may be missing.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::base::{excerpt, pick, without_nulls};

const MAX_TEXT: usize = 300;
const MAX_LIST_BYTES: usize = 4000;

pub(super) fn diagnostics(report: &Value) -> Value {
    let lists = [&report["diagnostics"], &report["targetReadiness"]["diagnostics"]];
    list(lists.into_iter().flat_map(items).map(|it| {
        let related = items(&it["related"]).filter(|other| other["line"] != it["line"]).take(3);
        let related: Vec<_> = related.map(|it| fields(it, "line column message")).collect();
        let mut diagnostic =
            fields(it, "severity code message path line column expected actual help");
        diagnostic["repair"] = fields(&it["repair"], "id summary");
        diagnostic["fix_safety"] = short(&it["fixSafety"]);
        diagnostic["related"] = json!((!related.is_empty()).then_some(related));
        present(diagnostic)
    }))
}

pub(super) fn check(report: &Value) -> Value {
    let readiness = &report["targetReadiness"];
    present(json!({
        "ok": true,
        "target": readiness["target"],
        "buildable": readiness["buildable"],
        "diagnostics": diagnostics(report),
    }))
}

/// The compiler plans no fix for source that it refuses, so `diagnostics` supply them.
pub(super) fn fixes(diagnostics: &Value, plan: &Value) -> Value {
    let derived = items(diagnostics).map(|it| match it.is_object() {
        false => it.clone(),
        true => {
            let mut fix = fields(it, "code message path line column expected actual help");
            fix["id"] = it["repair"]["id"].clone();
            fix["summary"] = it["repair"]["summary"].clone();
            fix["safety"] = it["fix_safety"].clone();
            present(fix)
        }
    });
    let planned = items(&plan["fixes"]).map(|it| fields(it, "id diagnosticCode safety summary"));
    derived.chain(items(&list(planned)).cloned()).collect()
}

/// `inspect` has the capabilities. Its calls leave out those inside an `if`, so they come from `query`.
pub(super) fn graph(query: &Value, inspection: &Value) -> Value {
    let mut callees = BTreeMap::<_, BTreeSet<_>>::new();
    for call in items(&query["calls"]) {
        let name =
            call["qualifiedName"].as_str().filter(|it| !it.is_empty()).or(call["name"].as_str());
        callees.entry(call["function"].as_str()).or_default().extend(name);
    }
    let function = |it: &Value| {
        let calls = callees.get(&it["name"].as_str()).into_iter().flatten();
        present(json!({
            "name": short(&it["name"]),
            "public": it["public"],
            "params": list(items(&it["params"]).map(|it| fields(it, "name type"))),
            "returns": short(&it["returnType"]),
            "raises": it["fallible"],
            "calls": list(calls.map(|name| excerpt(name, MAX_TEXT).into())),
        }))
    };
    present(json!({
        "ok": true,
        "functions": list(items(&query["functions"]).map(function)),
        "capabilities": inspection["requiresCapabilities"],
    }))
}

pub(super) fn size(report: &Value) -> Value {
    let breakdown = &report["sizeBreakdown"];
    let each = |all: &Value, name: &str| list(items(all).map(|it| short(&it[name])));
    present(json!({
        "ok": true,
        "target": report["target"],
        "profile": report["profile"],
        "sections": list(items(&breakdown["sections"]).map(|it| fields(it, "name bytes"))),
        "lowered_ir_bytes": report["loweredIrBytes"],
        "function_count": breakdown["summary"]["functionCount"],
        "stdlib_helpers": each(&breakdown["stdlibHelpers"], "name"),
        "imports": each(&breakdown["imports"], "name"),
        "capabilities": report["requiresCapabilities"],
        "hints": each(&report["optimizationHints"], "message"),
    }))
}

pub(super) fn explanation(report: &Value) -> Value {
    pick(report, "code category title summary why repair examples").into()
}

/// The library's manual is far too long to show, and has a heading for each module.
pub(super) fn modules(manual: &str) -> String {
    let headings = manual.lines().filter_map(|line| line.strip_prefix("### "));
    headings.filter(|heading| heading.starts_with("std.")).collect::<Vec<_>>().join("\n")
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// As many as fit, and then a count of the rest.
fn list(mut all: impl Iterator<Item = Value>) -> Value {
    let (mut kept, mut bytes) = (Vec::new(), 0);
    while let Some(item) = all.next() {
        if bytes > MAX_LIST_BYTES {
            kept.push(format!("and {} more", 1 + all.count()).into());
            break;
        }
        bytes += item.to_string().len();
        kept.push(item);
    }
    kept.into()
}

fn fields(object: &Value, names: &str) -> Value {
    present(names.split(' ').map(|name| (name, short(&object[name]))).collect())
}

fn short(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| excerpt(text, MAX_TEXT).into())
}

fn present(object: Value) -> Value {
    without_nulls(&object).into()
}
