//! The text for agents names only what exists.

use std::{collections::BTreeSet, fs, path::Path};

use serde_json::{Value, json};

use crate::support::{Home, hosted::Hosted, mcp::Mcp};

/// Fields of results, error codes and values that the text mentions.
const RESULT_WORDS: &str = "matched_chunks agent_score pulled_into_count import_hint fire_path \
                            wake_instructions outcome_unknown node_modules always_on ui_window text_path motion_vectors";

/// The snake-case words that no tool, argument or choice has, and the `tool(argument)` pairs that do not fit.
fn unknown_names(text: &str, tools: &[Value]) -> BTreeSet<String> {
    // A fenced block lists the engine's names, not ours.
    let text = &text.split("```").step_by(2).collect::<String>();
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(str::to_owned).collect()
    };
    let mut known = words(RESULT_WORDS);
    for tool in tools {
        known.extend(words(&json!([tool["name"], names_in(&tool["inputSchema"])]).to_string()));
    }
    let is_name =
        |word: &String| word.trim_matches('_').contains('_') && word.to_lowercase() == *word;
    let mut unknown: BTreeSet<_> =
        words(text).into_iter().filter(|it| is_name(it) && !known.contains(it)).collect();
    for code in text.split('`').skip(1).step_by(2) {
        let Some((name, arguments)) = code.strip_suffix(')').and_then(|it| it.split_once('('))
        else {
            continue;
        };
        // A dotted name is Luau's.
        if name.contains('.') {
            continue;
        }
        let tool = tools.iter().find(|tool| tool["name"] == name);
        let takes = |argument: &&str| {
            tool.is_some_and(|it| it["inputSchema"]["properties"].get(argument).is_some())
        };
        unknown.extend(
            arguments.split(", ").filter(|it| !takes(it)).map(|it| format!("{name}({it})")),
        );
    }
    unknown
}

fn names_in(schema: &Value) -> Value {
    let properties = schema["properties"].as_object().into_iter().flatten();
    json!([
        schema["enum"],
        properties.map(|(name, it)| json!([name, names_in(it)])).collect::<Value>()
    ])
}

#[tokio::test]
async fn templates_and_descriptions_name_only_real_tools_and_arguments() {
    let home = Home::new();
    let mut mcp = Mcp::start(home.zeromind(&[])).await;
    // The text is for every service, so it may name the hosted one's tools too.
    let mut tools = mcp.tools().await;
    let mut hosted = Hosted::new(None).tools;
    hosted
        .iter_mut()
        .for_each(|tool| tool["name"] = json!(tool["name"].as_str().unwrap().replace('.', "_")));
    tools.extend(hosted);
    let wrong =
        unknown_names("Use `world_close` or `execute(script)`, not `execute(code)`.", &tools);
    assert_eq!(Vec::from_iter(wrong), ["execute(script)", "world_close"]);

    let templates = Path::new(env!("CARGO_MANIFEST_DIR")).join("../templates");
    let describe = |tool: &Value| json!([tool["description"], tool["inputSchema"]]).to_string();
    let mut texts: Vec<_> = tools.iter().map(describe).collect();
    for folder in ["", "help", "onboarding"] {
        let files =
            fs::read_dir(templates.join(folder)).unwrap().map(|entry| entry.unwrap().path());
        let files = files.filter(|path| path.extension().is_some_and(|it| it == "md"));
        texts.extend(files.map(|path| fs::read_to_string(path).unwrap()));
    }
    for prompt in
        mcp.request("prompts/list", json!({})).await["result"]["prompts"].as_array().unwrap()
    {
        let request =
            json!({ "name": prompt["name"], "arguments": { "subsystem": "a", "summary": "b" } });
        let prompt = mcp.request("prompts/get", request).await;
        texts.push(prompt["result"]["messages"][0]["content"]["text"].as_str().unwrap().to_owned());
    }
    for text in texts {
        assert_eq!(unknown_names(&text, &tools), BTreeSet::new(), "{text}");
    }
}

#[tokio::test]
async fn help_has_five_topics_and_lists_every_tool() {
    let home = Home::new();
    let mut mcp = Mcp::start(home.zeromind(&[])).await;
    let topics = mcp.ok("zeromind_help", json!({})).await["topics"].take();
    assert_eq!(topics, json!(["getting-started", "library", "linking", "workflow", "tools"]));
    let help = mcp.ok("zeromind_help", json!({ "topic": "tools" })).await;
    for tool in mcp.tools().await {
        assert!(
            help["text"]
                .as_str()
                .unwrap()
                .contains(&format!("`{}`", tool["name"].as_str().unwrap())),
            "{tool}"
        );
    }
}

#[tokio::test]
async fn instructions_are_short_and_their_start_stands_alone() {
    let home = Home::new();
    let server = Mcp::spawn(home.zeromind(&[])).initialize("tests").await;
    let instructions = server["instructions"].as_str().unwrap();
    assert!(instructions.chars().count() < 1500);
    let opening = instructions.lines().next().unwrap();
    assert!(
        opening.len() <= 250 && opening.ends_with('.') && opening.contains("auth_status"),
        "{opening}"
    );
}

#[tokio::test]
async fn prompts_take_their_arguments_as_text() {
    let home = Home::new();
    let mut mcp = Mcp::start(home.zeromind(&[])).await;
    let prompts = mcp.request("prompts/list", json!({})).await["result"]["prompts"].take();
    let names: Vec<_> = prompts.as_array().unwrap().iter().map(|prompt| &prompt["name"]).collect();
    assert_eq!(
        names,
        [
            "getting-started",
            "find-before-build",
            "link-this-ide",
            "open-and-iterate",
            "file-engine-bug",
            "ambient"
        ]
    );
    let mut request =
        json!({ "name": "file-engine-bug", "arguments": { "subsystem": "{summary}" } });
    assert_eq!(mcp.request("prompts/get", request.clone()).await["error"]["code"], -32602);
    request["arguments"]["summary"] = json!("It falls.");
    let text =
        mcp.request("prompts/get", request).await["result"]["messages"][0]["content"]["text"]
            .take();
    assert!(
        text.as_str().unwrap().contains("Subsystem: {summary}\nSummary: It falls.\n"),
        "{text}"
    );
}
