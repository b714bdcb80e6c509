//! The resources: the ambient context, this client's state, and the manual.

use rmcp::{
    ErrorData,
    model::{ReadResourceResult, Resource, ResourceContents},
};
use serde_json::json;

use crate::base::{VERSION, excerpt};
use crate::hooks::Ambient;
use crate::server::Session;
use crate::tools::builtin::help::Topic;
use crate::watch::Record;

const MARKDOWN: &str = "text/markdown";

#[derive(Clone, Copy)]
enum ResourceKind {
    Ambient,
    Session,
    Help(Topic),
}

impl ResourceKind {
    fn all() -> impl Iterator<Item = Self> {
        [Self::Ambient, Self::Session].into_iter().chain(Topic::ALL.map(Self::Help))
    }

    fn listing(self) -> Resource {
        let (name, description, mime_type) = match self {
            Self::Ambient => ("ambient".into(), "Where things stand in this project", MARKDOWN),
            Self::Session => {
                ("session".into(), "The service, link, world and watchers", "application/json")
            }
            Self::Help(topic) => {
                let name = format!("help/{}", json!(topic).as_str().unwrap_or_default());
                (name, "A topic of the manual", MARKDOWN)
            }
        };
        Resource::new(format!("zeromind://{name}"), name)
            .with_description(description)
            .with_mime_type(mime_type)
    }

    fn text(self, session: &Session) -> String {
        match self {
            Self::Ambient => ambient(session),
            Self::Session => state(session),
            Self::Help(topic) => topic.text().to_owned(),
        }
    }
}

pub(super) fn list() -> Vec<Resource> {
    ResourceKind::all().map(ResourceKind::listing).collect()
}

pub(super) fn read(session: &Session, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let subject =
        ResourceKind::all().find(|subject| subject.listing().uri == uri).ok_or_else(|| {
            let message =
                format!("There is no resource {:?}. See resources/list.", excerpt(uri, 80));
            ErrorData::resource_not_found(message, Some(json!({ "uri": uri })))
        })?;
    let contents = ResourceContents::text(subject.text(session), uri)
        .with_mime_type(subject.listing().mime_type.unwrap_or_default());
    Ok(ReadResourceResult::new(vec![contents]))
}

pub(super) fn ambient(session: &Session) -> String {
    Ambient::new(session.server.settings(), session.workspace.project()).peek()
}

fn state(session: &Session) -> String {
    let settings = session.server.settings();
    let watcher = |it: &Record| json!({ "watcher_id": it.watcher_id, "state": it.state });
    let state = json!({
        "version": VERSION,
        "issuer": settings.issuer(),
        "credential_source": session.server.credential_source(),
        "linked": session.server.service.identity.was_linked(),
        "world": session.workspace.attached().map(|world| world.destination()),
        "watchers": session.workspace.watchers.list(watcher),
    });
    format!("{state:#}")
}
