//! What a plan wants of the files, before it is known what that changes in them.

use serde_json::{Map, Value};
use zeromind_common::files::Access;

use crate::change::{Intent, Request};
use crate::receipt::Part;
use crate::survey::Found;
use crate::{Error, Launch, Scope};

/// Requests of which each depends on those before it.
#[derive(Default)]
pub(crate) struct Proposal {
    pub requests: Vec<Result<Request, Error>>,
    /// Said if every request can be met.
    pub remarks: Vec<String>,
    /// Said if a request changes a file.
    pub remarks_on_change: Vec<String>,
}

impl Proposal {
    pub fn of(request: Result<Request, Error>) -> Self {
        Self { requests: vec![request], ..Self::default() }
    }

    pub fn of_remark(remark: String) -> Self {
        Self { remarks: vec![remark], ..Self::default() }
    }
}

impl Found {
    /// A request about this thing, whatever state it is in.
    pub(super) fn request(&self, intent: Intent) -> Request {
        let own_config =
            self.entry().filter(|_| self.scope == Scope::User).map(|entry| &entry.site);
        Request {
            path: self.path.clone(),
            harness: self.harness.clone(),
            part: self.part.clone(),
            intent,
            access: if own_config.is_some() { Access::Private } else { Access::Usual },
            lock: own_config.and_then(|site| site.config.lock_of(&site.path)),
            project: self.project.clone(),
            bounds: self.bounds.clone(),
            is_behind_link: self.is_behind_link,
            entry_users: (self.project.is_some() && self.entry().is_some())
                .then(|| self.users.iter().filter(|_| self.is_present()).cloned().collect()),
            is_shared: false,
            whole_entry: None,
        }
    }

    /// A request to write `part` in this thing's file.
    pub(super) fn write(&self, part: Part, intent: Intent) -> Result<Request, Error> {
        self.check_readable()?;
        Ok(Request { part, ..self.request(intent) })
    }

    pub(super) fn remove(&self) -> Request {
        let claimants = self.claim.as_ref().map(|claim| claim.harnesses.clone());
        self.request(Intent::Remove { claimants: claimants.unwrap_or_default() })
    }

    /// A request that changes an entry's command or label, and none of its other fields.
    pub(super) fn amend(&self, change: impl FnOnce(Launch) -> Launch) -> Option<Request> {
        let (entry, old) = (self.entry()?.site.config.entry, self.launch()?);
        let new = change(old.clone());
        // Harnesses divide the words between their keys in several ways, so all of them are set together.
        let base = match (&old.command, &old.args) == (&new.command, &new.args) {
            true => old.clone(),
            false => Launch { command: String::new(), args: Vec::new(), env: old.env.clone() },
        };
        let fields = differing_fields(&entry(&base), &entry(&new));
        Some(self.request(Intent::Amend(fields.into())))
    }
}

/// Numbers are timeouts, which are the user's to choose.
fn differing_fields(old: &Value, new: &Value) -> Map<String, Value> {
    let fields = new.as_object().into_iter().flatten();
    let differing = fields.filter(|(key, value)| old[key] != **value && !value.is_number());
    let reduced = |(key, value): (&String, &Value)| match value {
        Value::Object(_) => (key.clone(), differing_fields(&old[key], value).into()),
        _ => (key.clone(), value.clone()),
    };
    differing.map(reduced).collect()
}
