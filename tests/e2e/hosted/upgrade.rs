//! From a home as the TypeScript package 0.8 left it.

use super::*;

const SECRET: &str = "ins_sec_0123456789";

/// Each harness, the file that the package wrote, its content, and the file that has our entry afterwards.
fn remote_entries(url: &str) -> Vec<(&'static str, &'static str, String, &'static str)> {
    let headers = json!({ "Authorization": format!("Bearer {SECRET}"), "X-ZM-Harness": "any" });
    let under =
        |parent: &str, entry: Value| format!("{:#}", json!({ parent: { "zeromind": entry } }));
    let plain = json!({ "url": url, "headers": headers });
    let typed = |kind: &str| json!({ "type": kind, "url": url, "headers": headers });
    let codex = format!(
        "# >>> zeromind >>>\n[mcp_servers.zeromind]\nurl = \"{url}\"\nhttp_headers = {{ Authorization = \"Bearer {SECRET}\", X-ZM-Harness = \"codex\" }}\n# <<< zeromind <<<\n"
    );
    let yaml_headers = |indent: &str| {
        format!(
            "{indent}headers:\n{indent}  Authorization: Bearer {SECRET}\n{indent}  X-ZM-Harness: any\n"
        )
    };
    let in_place = |harness, file, content| (harness, file, content, file);
    let mut entries = vec![
        ("claude", ".claude/settings.json", under("mcpServers", typed("http")), ".claude.json"),
        in_place("cursor", ".cursor/mcp.json", under("mcpServers", plain.clone())),
        in_place("codex", ".codex/config.toml", codex),
        in_place(
            "gemini",
            ".gemini/settings.json",
            under("mcpServers", json!({ "httpUrl": url, "headers": headers })),
        ),
        in_place("opencode", ".config/opencode/opencode.jsonc", under("mcp", typed("remote"))),
        in_place(
            "windsurf",
            ".codeium/windsurf/mcp_config.json",
            under("mcpServers", json!({ "serverUrl": url, "headers": headers })),
        ),
        in_place("amp", ".config/amp/settings.json", under("amp.mcpServers", plain.clone())),
        in_place(
            "hermes",
            ".hermes/config.yaml",
            format!(
                "mcp_servers:\n  zeromind:\n    type: streamable_http\n    url: {url}\n{}",
                yaml_headers("    ")
            ),
        ),
        in_place(
            "continue",
            ".continue/config.yaml",
            format!(
                "name: a\nversion: 1.0.0\nmcpServers:\n  - name: zeromind\n    type: streamable-http\n    url: {url}\n    requestOptions:\n{}",
                yaml_headers("      ")
            ),
        ),
    ];
    if cfg!(target_os = "linux") {
        let copilot = json!({ "github.copilot.advanced": { "mcp": { "servers": { "zeromind": typed("http") } } } });
        entries.extend([
            in_place("zed", ".config/zed/settings.json", under("context_servers", plain)),
            in_place("goose", ".config/goose/config.yaml", format!("extensions:\n  - name: zeromind\n    type: streamable_http\n    uri: {url}\n{}", yaml_headers("    "))),
            in_place("cline", ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json", under("mcpServers", typed("streamableHttp"))),
            ("copilot", ".config/Code/User/settings.json", copilot.to_string(), ".config/Code/User/mcp.json"),
        ]);
    }
    entries
}

#[test]
fn each_remote_entry_becomes_ours_on_the_same_service_and_its_secret_is_never_shown() {
    let issuer = "http://127.0.0.1:9";
    for (harness, old_file, content, new_file) in remote_entries(&format!("{issuer}/mcp")) {
        let home = crate::support::Home::new();
        home.write(old_file, &content);
        let run = |args: &[&str]| {
            let ran = home.zeromind(&[args, &[harness]].concat()).run().exits(0);
            assert!(!ran.text().contains(SECRET), "{harness}");
        };
        run(&["install", "--dry-run"]);
        run(&["install"]);
        let (old, new) =
            (std::fs::read_to_string(home.path(old_file)).unwrap_or_default(), home.read(new_file));
        assert!(
            !old.contains(SECRET) && !new.contains("/mcp") && !new.contains("http\""),
            "{harness}: {old}"
        );
        assert!(new.contains("serve") && new.contains(issuer), "{harness}: {new}");
        run(&["install"]);
        assert_eq!(home.read(new_file), new, "{harness}");
        run(&["uninstall", "--dry-run"]);
        run(&["uninstall"]);
    }
}

#[tokio::test]
async fn setup_keeps_the_link_removes_the_bundle_and_fills_the_catalogue() {
    let service = service().await;
    let home = &service.home;
    let (_, file, content, _) = remote_entries(&format!("{}/mcp", service.issuer)).remove(1);
    home.write(file, content.replace(r#""url""#, r#""autoApprove": ["guides"], "url""#));
    let bundle = home.write(".cursor/plugins/local/zeromind/mcp.json", &content);
    let session =
        json!({ "install_id": "ins_8", "install_secret": SECRET, "issuer": service.issuer });
    home.write(".config/zero/session.json", session.to_string());
    let said = home.zeromind(&["setup", "--yes"]).run_beside().await.exits(0).text();
    assert!(said.contains("Linked to") && !said.contains(SECRET), "{said}");
    assert!(!bundle.exists() && home.read(file).contains("autoApprove"));

    let mut server = home.zeromind(&[]);
    server.env("ZEROMIND_ISSUER", &service.issuer);
    assert!(names(&mut Mcp::start(server).await).await.contains(&"play".into()));
    assert_eq!(service.count("POST /v1/installs/register"), 0);
}
