//! Company networks: proxies, and certificates from a private authority.

use serde_json::json;

use crate::support::{
    Home,
    hosted::{also_hosted, is_hosted},
    mcp::Mcp,
    proxy::{Proxy, SERVICE_NAME},
    scripted::Scripted,
};

/// A label of 64 bytes does not fit in a DNS query, so no lookup of it can leave the machine.
fn unresolvable() -> String {
    format!("{}.test", "a".repeat(64))
}

/// What the proxy is asked when a server with these variables registers at an unresolvable name.
async fn asked_of(proxy: &Proxy, scheme: &str, variables: &[(&str, &str)]) -> Vec<String> {
    let home = Home::new();
    let mut command = home.zeromind(&[]);
    command.env("ZEROMIND_ISSUER", format!("{scheme}://{}", unresolvable()));
    command.envs(variables.iter().copied());
    Mcp::start(command).await.call("zm_link", json!({ "username": "a" })).await.ok();
    proxy.take_heads()
}

/// Lists worlds and runs a script at the reserved name. Returns what the proxy was asked.
async fn work_through(scheme: &str, variable: &str, user: &str) -> Vec<String> {
    let service = Scripted::start().await;
    let proxy = Proxy::to(&service.issuer).await;
    let address = format!("http://{user}{}", proxy.address);
    // A server that ignores the variable stops here, before it has a name to look up.
    assert!(!asked_of(&proxy, scheme, &[(variable, &address)]).await.is_empty(), "{variable}");
    let authority = service.home.write("authority.pem", &proxy.authority);
    let variables = [
        (variable, &*address),
        ("ZEROMIND_ISSUER", &format!("{scheme}://{SERVICE_NAME}")),
        ("SSL_CERT_FILE", authority.to_str().unwrap()),
        // And glibc sends no query at all.
        ("RES_OPTIONS", "attempts:0"),
    ];
    let mut mcp = service.attached_with(&variables).await;
    assert_eq!(mcp.ok("world_list", json!({})).await[0]["name"], "snowboard");
    assert_eq!(mcp.execute("a()").await[0], "ses_1");
    proxy.take_heads()
}

#[tokio::test]
async fn rest_and_the_engine_are_tunnelled_through_a_proxy_that_inspects_tls() {
    for variable in ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"] {
        let heads = work_through("https", variable, "user:word@").await;
        assert!(heads.len() >= 2);
        for head in heads {
            assert!(head.starts_with("CONNECT service.test:443 "), "{head}");
            assert!(head.contains("Basic dXNlcjp3b3Jk") && !head.contains("sec_1"), "{head}");
        }
    }
}

#[tokio::test]
async fn a_service_without_tls_is_reached_through_a_proxy() {
    for variable in ["HTTP_PROXY", "ALL_PROXY"] {
        let heads = work_through("http", variable, "").await;
        let line = if is_hosted() {
            "POST http://service.test/mcp"
        } else {
            "GET http://service.test/v1/bridge"
        };
        assert!(heads.iter().any(|it| it.starts_with(line)));
    }
}

#[tokio::test]
async fn exempt_names_and_loopback_are_not_proxied() {
    let service = Scripted::start().await;
    let proxy = Proxy::to(&service.issuer).await;
    let all = ("ALL_PROXY", &*format!("http://{}", proxy.address));
    for (exempt, is_proxied) in [("other.test", true), ("other.test, .test", false)] {
        let heads = asked_of(&proxy, "http", &[all, ("NO_PROXY", exempt)]).await;
        assert_eq!(!heads.is_empty(), is_proxied, "{exempt}");
    }
    service.attached_with(&[all]).await.execute("a()").await;
    assert!(proxy.take_heads().is_empty());
}

#[tokio::test]
async fn an_unknown_authority_is_explained_without_a_wait_and_trusted_once_it_is_named() {
    let service = Scripted::start().await;
    let proxy = Proxy::to(&service.issuer).await;
    let address = format!("https://{}", proxy.address);
    // Waiting out this patience, or retrying until it ends, would hang the test.
    let connect = json!({ "name": "snowboard", "timeout_ms": 110_000 });
    for variable in ["ZEROMIND_BRIDGE_URL", "ZEROMIND_ISSUER"] {
        let mut mcp = service.window_with(&[(variable, &address)]).await;
        let advice = [&address, "SSL_CERT_FILE"];
        mcp.fails("world_connect", connect.clone(), "untrusted_certificate", &advice).await;
        mcp.close_input().await;
    }
    let authority = service.home.write("authority.pem", &proxy.authority);
    for variable in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        let variables = [("ZEROMIND_ISSUER", &*address), (variable, authority.to_str().unwrap())];
        let mut mcp = service.attached_with(&variables).await;
        assert_eq!(mcp.execute("a()").await[0], "ses_1");
        mcp.close_input().await;
    }
}

also_hosted!(
    rest_and_the_engine_are_tunnelled_through_a_proxy_that_inspects_tls,
    a_service_without_tls_is_reached_through_a_proxy,
);
