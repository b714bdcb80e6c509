//! Reads one line of input. rmcp's own reader leaves a client with a bad line waiting for ever.

use rmcp::{
    ErrorData,
    model::{
        CallToolRequest, ClientJsonRpcMessage, ClientRequest, InitializeRequest, JsonRpcRequest,
        ListToolsRequest, RequestId, ServerJsonRpcMessage,
    },
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

pub(super) const MAX_LINE_BYTES: usize = 128 << 20;

pub(super) enum Incoming {
    Message(ClientJsonRpcMessage),
    /// Comes with the answer to send.
    Refused(ServerJsonRpcMessage),
}

pub(super) fn parse(line: &[u8]) -> Incoming {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let mut message: Value = match serde_json::from_slice(line) {
        Ok(message) => message,
        Err(error) => {
            return refuse(line, ErrorData::parse_error(format!("Not valid JSON: {error}."), None));
        }
    };
    if message["method"] == "tools/call"
        && let Some(params) = message["params"].as_object_mut()
    {
        match params.get_mut("arguments") {
            Some(Value::Null) => drop(params.remove("arguments")),
            Some(arguments) => {
                if let Some(spelled) =
                    arguments.as_str().and_then(|text| serde_json::from_str(text).ok())
                {
                    *arguments = spelled;
                }
            }
            None => {}
        }
    }
    // rmcp finds a message's type by trying each in turn, which the commonest ones can skip.
    let known = match message["method"].as_str() {
        Some("tools/call") => request::<CallToolRequest>(&message),
        Some("tools/list") => request::<ListToolsRequest>(&message),
        Some("initialize") => request::<InitializeRequest>(&message),
        _ => None,
    };
    if let Some(known) = known {
        return Incoming::Message(known);
    }
    serde_json::from_value(message).map(Incoming::Message).unwrap_or_else(|_| {
        let expected =
            "Expected one JSON-RPC 2.0 message, with jsonrpc and method. Batches are not taken.";
        refuse(line, ErrorData::invalid_request(expected, None))
    })
}

fn request<R: DeserializeOwned + Into<ClientRequest>>(
    message: &Value,
) -> Option<ClientJsonRpcMessage> {
    let JsonRpcRequest { id, request, .. } = JsonRpcRequest::<R>::deserialize(message).ok()?;
    Some(ClientJsonRpcMessage::request(request.into(), id))
}

/// `ends` is the start and the end of a line whose middle was not kept.
pub(super) fn refuse_long(ends: [&[u8]; 2]) -> Incoming {
    let [head, tail] = ends.map(String::from_utf8_lossy);
    // Clients write the id either before the params or last.
    let before_params = head.split("\"params\"").next().unwrap_or_default();
    let rest =
        before_params.split_once("\"id\":").or(tail.rsplit_once("\"id\":")).unwrap_or_default().1;
    let id = rest.split([',', '}']).next().and_then(|id| serde_json::from_str(id).ok());
    let message = "The request is over 128 MiB. To send a large file, use upload_file.";
    Incoming::Refused(ServerJsonRpcMessage::error(ErrorData::invalid_request(message, None), id))
}

fn refuse(line: &[u8], error: ErrorData) -> Incoming {
    #[derive(Deserialize)]
    struct Addressed {
        id: RequestId,
    }
    let addressed = line
        .trim_ascii_start()
        .starts_with(b"{")
        .then(|| serde_json::from_slice::<Addressed>(line).ok());
    Incoming::Refused(ServerJsonRpcMessage::error(error, addressed.flatten().map(|it| it.id)))
}
