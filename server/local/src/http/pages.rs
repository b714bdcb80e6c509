//! The pages that people see. They hold no script, and maud escapes all text in them.

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
    routing::get,
};
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;
use zeromind_common::secrets;

use super::extract::{Params, Path};
use crate::app::App;
use crate::store::{
    identity::Approval,
    worlds::{self, File, World},
};
use crate::{Error, Result};

const LISTED_FILES: usize = 500;
const PREVIEW_BYTES: usize = 32 * 1024;

pub fn routes() -> Router<App> {
    let style = ([(header::CONTENT_TYPE, "text/css")], include_str!("style.css"));
    Router::new()
        .route("/", get(Redirect::to("/link")))
        .route("/style.css", get(style))
        .route("/link", get(link))
        .route("/edit/{guid}", get(edit))
}

fn page(status: StatusCode, title: &str, layout: &str, content: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · ZeroMind" }
                link rel="stylesheet" href="/style.css";
            }
            body class=(layout) {
                header { span.mark {} "ZeroMind" span.badge { "local" } }
                main { h1 { (title) } (content) }
            }
        }
    };
    (status, Html(document.into_string())).into_response()
}

fn failure(title: &str, error: &Error) -> Response {
    page(error.status().0, title, "narrow", html! { p.error role="alert" { (error) "." } })
}

#[derive(Deserialize)]
struct LinkAddress {
    #[serde(default)]
    user_code: String,
}

async fn link(State(app): State<App>, Params(address): Params<LinkAddress>) -> Response {
    match app.standalone() {
        Ok(()) => link_form(&address.user_code, None),
        Err(error) => failure("Nothing to link", &error),
    }
}

fn link_form(typed: &str, error: Option<Error>) -> Response {
    let status = error.as_ref().map_or(StatusCode::OK, |error| error.status().0);
    let content = html! {
        p { "Enter the code that your coding agent showed you. It can then search the library, \
             and create and change worlds, on this machine." }
        form method="post" action="/v1/link/approve" {
            label for="user_code" { "Link code" }
            input #user_code name="user_code" value=(typed) placeholder="XXXX-XXXX" required autofocus
                autocomplete="off" autocapitalize="characters" spellcheck="false";
            @if let Some(error) = error { p.error role="alert" { (error) "." } }
            button type="submit" { "Approve" }
        }
        p.note { "Approve only a code that you asked for. A code works once, for ten minutes." }
    };
    page(status, "Link your agent", "narrow", content)
}

pub fn approval(typed: &str, outcome: Result<Approval>) -> Response {
    let approval = match outcome {
        Ok(approval) => approval,
        Err(error) => return link_form(typed, Some(error)),
    };
    let content = html! {
        p.success role="status" {
            strong { (approval.install_name) } " is now linked as " strong { (approval.username) } "."
        }
        p { "You can close this tab and go back to your agent." }
    };
    page(StatusCode::OK, "Approved", "narrow", content)
}

/// A browser has no credential here: knowing the world's random guid is what opens the page.
async fn edit(State(app): State<App>, Path(guid): Path<String>) -> Response {
    let found = app.read(move |db| {
        let world = worlds::live(db, &guid)?;
        Ok((world, worlds::files(db, &guid, LISTED_FILES as i64 + 1, PREVIEW_BYTES as i64)?))
    });
    match found.await {
        Ok((world, files)) => page(StatusCode::OK, &world.name, "wide", listing(&world, &files)),
        Err(error) => failure("Cannot show this world", &error),
    }
}

fn listing(world: &World, files: &[File]) -> Markup {
    html! {
        p {
            span.badge { @if world.is_public { "public" } @else { "private" } }
            " " code { (world.guid) }
        }
        p { "This world runs headless, so there is no 3D view. Reload to see your agent's changes." }
        @if files.is_empty() { p.empty { "No files yet. Ask your agent to write one under /source." } }
        @for file in files.iter().take(LISTED_FILES) {
            details open[files.len() <= 3] {
                summary { code { (file.path) } span.size { (file.size) " bytes" } }
                @if let Some((_, reason)) = secrets::in_world_file(&file.path, &file.preview) {
                    p.note { "Not shown: " (reason) "." }
                } @else if file.preview.contains(&0) {
                    p.note { "A binary file." }
                } @else {
                    pre { (String::from_utf8_lossy(&file.preview)) }
                    @if file.size > PREVIEW_BYTES as i64 {
                        p.note { "These are the first " (PREVIEW_BYTES) " bytes." }
                    }
                }
            }
        }
        @if files.len() > LISTED_FILES { p.note { "These are the first " (LISTED_FILES) " files." } }
    }
}
