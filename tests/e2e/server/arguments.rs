//! Arguments are converted where the meaning is plain, and else refused by name.

use serde_json::{Value, json};

use crate::support::{
    mcp::Mcp,
    scripted::{Scripted, reply},
};

#[tokio::test]
async fn a_bad_argument_is_named_with_what_it_takes_and_nothing_is_sent() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    service.scene().requests.clear();
    let watch = |more: Value| {
        let mut arguments = json!({ "expr": "return 1", "matcher": { "non_nil": true } });
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        arguments
    };
    let cases = [
        ("execute", json!({}), "`code` is required. It takes a string"),
        ("capture", json!({ "width": "wide" }), "`width` takes a whole number of at least 0"),
        ("capture", json!({ "layers": ["a", 2.5] }), "`layers[1]` takes a string"),
        ("write_file", json!({ "path": "/a" }), "exactly one of `content`"),
        (
            "write_file",
            json!({ "path": "/a", "content": "a", "content_b64": "YQ==" }),
            "exactly one of `content`",
        ),
        ("use_tool", json!({ "args": [] }), "`tool`"),
        ("world_create", json!({ "name": "a", "public": "maybe" }), "`public` takes true or false"),
        (
            "world_connect",
            json!({ "name": "kart", "timeout_ms": "3s" }),
            "`timeout_ms` takes a whole number",
        ),
        ("world_delete", json!({}), "`name` or `guid`"),
        ("zeromind_install", json!({ "guid": "ast_1", "at": 5.5 }), "`at` takes a string"),
        ("zeromind_engage", json!({ "action": "vote", "guid": "a", "value": 7 }), "from -1 to 1"),
        (
            "zeromind_engage",
            json!({ "action": "review", "guid": "a" }),
            "`compat_tier` is required",
        ),
        (
            "zeromind_engage",
            json!({ "action": "follow", "target": "asset", "guid": "a" }),
            "one of world, user",
        ),
        ("zeromind_search", json!({ "scope": "all" }), "`scope` takes one of assets, worlds, both"),
        ("zeromind_profile", json!({ "pronouns": "x".repeat(33) }), "at most 32 characters"),
        ("zeromind_issue", json!({ "body": "x".repeat(17_000) }), "`body`"),
        ("watch", watch(json!({ "poll_ms": "2s" })), "`poll_ms` takes a whole number"),
        ("watch", watch(json!({ "matcher": { "gte": "abc" } })), "`matcher.gte` takes a number"),
        (
            "watch",
            watch(json!({ "matcher": { "gte": 1, "non_nil": true } })),
            "exactly one of equals",
        ),
        ("watch", watch(json!({ "matcher": { "exists": true } })), "needs vfs_path"),
        ("watch", watch(json!({ "vfs_path": "/a" })), "exactly one of `expr`"),
    ];
    for (tool, arguments, phrase) in cases {
        mcp.fails(tool, arguments, "invalid_argument", &[phrase]).await;
    }
    let scene = service.scene();
    assert!(scene.requests.is_empty() && scene.calls.is_empty());
}

#[tokio::test]
async fn plain_meanings_are_converted_and_unknown_fields_forwarded() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let edit = |all: Value| json!({ "path": "/a", "old_string": "1", "new_string": "", "replace_all": all });
    let cases = [
        (
            "capture",
            json!({ "width": "512", "height": 2.0, "pass": null }),
            json!({ "width": 512, "height": 2 }),
        ),
        (
            "use_tool",
            json!({ "tool": "t", "args": "[1,null]" }),
            json!({ "tool": "t", "args": [1, null] }),
        ),
        ("edit_file", edit(json!("false")), edit(json!(false))),
        (
            "write_file",
            json!({ "path": "/a", "content": "" }),
            json!({ "path": "/a", "content": "" }),
        ),
        (
            "execute",
            json!({ "code": "1", "strict": "x", "wait_for_previous": true }),
            json!({ "code": "1", "strict": "x" }),
        ),
    ];
    for (tool, arguments, params) in cases {
        assert_eq!(mcp.ok(tool, arguments).await["result"][1], params);
    }
    service.on_request(|request| {
        reply(200, json!({ "world": { "guid": "wld_a", "sent": request.body } }))
    });
    assert_eq!(
        mcp.ok("world_create", json!({ "name": "a", "public": "false" })).await["sent"]["public"],
        false
    );
    mcp.ok("watch", json!({ "expr": "return 1", "matcher": r#"{"gte":"3"}"# })).await;
    mcp.ok(
        "world_connect",
        json!({ "guid": "wld_snow", "timeout_ms": 3e9, "auto_launch": "false" }),
    )
    .await;
}

#[tokio::test]
async fn a_guid_cannot_steer_a_request() {
    let service = Scripted::start().await;
    let mut mcp = service.window().await;
    for guid in
        ["wld_a/../../me", "wld_a?x=1", "wld_a#x", "wld_a%2F..", "wld_a\\b", "wld_a\nb", "..", "."]
    {
        let arguments =
            json!({ "guid": guid, "source": guid, "target": "world", "action": "vote" });
        for tool in [
            "world_delete",
            "world_restore",
            "world_fork",
            "world_launch",
            "zeromind_inspect",
            "zeromind_engage",
        ] {
            mcp.call(tool, arguments.clone()).await.expect_err(tool);
        }
    }
    assert!(
        service
            .scene()
            .requests
            .iter()
            .all(|request| request.line.starts_with("GET /v1/me/worlds"))
    );
}

/// The real Luau compiler reads back each generated text exactly.
#[tokio::test]
async fn text_in_an_install_stays_text() {
    let service = Scripted::start().await;
    let mut sender = service.attached().await;
    let mut luau = Mcp::start(service.home.zeromind(&["serve", "--local"])).await;
    luau.ok("world_create", json!({ "name": "a" })).await;
    luau.ok("world_connect", json!({ "name": "a" })).await;
    let pieces = [
        "\"", "\\", "\n", "\r", "\0", "\u{7f}", "1", "]]", "})", "--", "é", "\u{2028}", "z",
        "`{x}`", "\t",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        let text: String =
            (0..8).map(|_| pieces[random.usize(..pieces.len())]).chain(["a"]).collect();
        let sent = sender.ok("zeromind_install", json!({ "guid": text })).await;
        let code = sent["result"][1]["code"].as_str().unwrap();
        let stand_in = "local world = { installAsset = function(it) return it end }";
        assert_eq!(luau.execute(&format!("{stand_in} {code}")).await, json!({ "guid": text }));
    }
}

#[tokio::test]
async fn a_misnamed_argument_is_pointed_out_unless_an_engine_gets_it() {
    let service = Scripted::start().await;
    let mut mcp = service.attached().await;
    let misnamed = json!({ "quarry": "a", "limit": 1, "wait_for_previous": true });
    assert_eq!(
        mcp.ok("zeromind_search", misnamed.clone()).await["ignored_arguments"],
        json!(["quarry"])
    );
    assert!(mcp.ok("guides", misnamed).await.get("ignored_arguments").is_none());
}
