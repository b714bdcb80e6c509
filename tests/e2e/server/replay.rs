//! Calls recorded from the TypeScript package: the same goes out, and no less comes back.

use serde_json::{Value, json};

use crate::support::scripted::{Answer, Http, Scripted, reply};

#[tokio::test]
async fn recorded_calls_send_and_answer_the_same() {
    let service = Scripted::start().await;
    let mut mcp = service.attached_with(&[("ZEROMIND_IDE_NAME", "rig")]).await;
    let recording = include_str!("calls.jsonl")
        .replace("<issuer>", &service.issuer)
        .replace("<version>", env!("CARGO_PKG_VERSION"));
    assert_eq!(recording.lines().count(), 68);
    for line in recording.lines() {
        let recorded: Value = serde_json::from_str(line).unwrap();
        let (tool, sends) =
            (recorded["tool"].as_str().unwrap(), recorded["sends"].as_array().unwrap());
        answer_with(&service, sends);
        let outcome = mcp.call(tool, recorded["args"].clone()).await;
        assert_eq!(
            sent(&service, tool),
            sends.iter().map(without_reply).collect::<Vec<_>>(),
            "{line}"
        );
        match outcome {
            Err(failure) => assert_eq!(recorded["error"], true, "{line}: {failure}"),
            Ok(block) if block["type"] == "image" => {
                assert_eq!(block["mimeType"], recorded["result"]["image"]);
                assert_eq!(block["data"], sends[0]["reply"]["data"]);
            }
            Ok(result) => assert!(covers(&result, &recorded["result"]), "{line}: {result}"),
        }
    }
}

fn answer_with(service: &Scripted, sends: &[Value]) {
    let (requests, calls) = (sends.to_vec(), sends.to_vec());
    service.on_request(move |request| {
        let send = requests.iter().find(|send| send["http"] == request.line)?;
        reply(send["status"].as_u64()? as u16, send["reply"].clone())
    });
    service.on_call(move |_| Answer::Result(calls[0]["reply"].clone()));
    service.scene().requests.clear();
    service.scene().calls.clear();
}

/// In the recording's form, which leaves out an empty query or body.
fn sent(service: &Scripted, tool: &str) -> Vec<Value> {
    let scene = service.scene();
    let http = |request: &Http| {
        assert_eq!(request.headers["authorization"], "Bearer sec_1");
        assert_eq!(request.headers["x-zeromind-tool"], tool);
        assert_eq!(
            request.headers["x-zeromind-client"],
            concat!("zeromind-plugin/", env!("CARGO_PKG_VERSION"))
        );
        let mut send =
            json!({ "http": request.line, "query": request.query, "body": request.body });
        send.as_object_mut().unwrap().retain(|_, value| !value.is_null() && *value != json!({}));
        send
    };
    let mut sent: Vec<_> = scene.requests.iter().map(http).collect();
    sent.sort_by_key(|send| send["http"].as_str().map(str::to_owned));
    sent.extend(
        scene.calls.iter().map(|call| json!({ "rpc": call["method"], "params": call["params"] })),
    );
    sent
}

fn without_reply(send: &Value) -> Value {
    let mut send = send.clone();
    send.as_object_mut().unwrap().retain(|key, _| key != "status" && key != "reply");
    send
}

/// A result may gain fields, and may lose none.
fn covers(result: &Value, recorded: &Value) -> bool {
    match (result, recorded) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(key, it)| result.get(key).is_some_and(|ours| covers(ours, it)))
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(ours, theirs)| covers(ours, theirs))
        }
        _ => result == recorded,
    }
}
