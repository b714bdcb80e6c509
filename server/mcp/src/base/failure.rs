//! The one error type: its kind, its cause, the remedy, and any details.

use std::{fmt, io, path::Path};

use rmcp::model::ContentBlock;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// In snake case, each is a documented `error` code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    AmbiguousName,
    AmbiguousWorld,
    BrowserFailed,
    BuildFailed,
    Cancelled,
    CannotListen,
    CheckFailed,
    ConnectionLost,
    EngineClaimed,
    EngineError,
    ExecutionFailed,
    FileError,
    FixedIdentity,
    Forbidden,
    HttpError,
    InvalidArgument,
    InvalidSetting,
    NewerFormat,
    NoActiveSession,
    NotConnected,
    NotFired,
    NotFound,
    NotLinked,
    OutboxFull,
    OutcomeUnknown,
    OutputTooLarge,
    PlatformError,
    ReadOnly,
    Redirected,
    Refused,
    RegistrationFailed,
    StillRunning,
    SyncIncomplete,
    TaskFailed,
    Timeout,
    TooLarge,
    TooManyTools,
    TooManyWatchers,
    ToolDisabled,
    UnexpectedReply,
    UnknownTask,
    UnknownTool,
    UnknownWatcher,
    Unreachable,
    Unsupported,
    UntrustedCertificate,
    UploadIncomplete,
    WorldNotFound,
    /// A code of the service's or the engine's. It is passed on, and decides nothing.
    #[serde(untagged)]
    Foreign(String),
}

/// Whether the same request may be sent again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Retry {
    /// It did not run, and the cause may pass.
    Later,
    /// It may have run.
    IfItOnlyReads,
    /// It did not run, and will not until the user has done something.
    AfterUserActs,
    Never,
}

/// Its serialized form is part of the messages between windows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    #[serde(rename = "code")]
    pub kind: Kind,
    #[serde(rename = "message")]
    pub cause: String,
    /// The next step. Empty where the cause says it already.
    #[serde(default)]
    pub remedy: String,
    /// The HTTP status of the service's refusal.
    #[serde(skip)]
    pub(crate) status: Option<u16>,
    pub(crate) details: Box<Map<String, Value>>,
    /// The images and the like that came with a refusal.
    #[serde(skip)]
    pub(crate) attachments: Box<[ContentBlock]>,
}

/// A failure from a kind, a cause and any remedy. Both texts are format strings.
macro_rules! failure {
    ($kind:ident, $cause:literal $(, $remedy:literal)?) => {
        $crate::base::Failure::new($crate::base::Kind::$kind, format!($cause))
            $(.advise(format!($remedy)))?
    };
}

/// Returns such a failure.
macro_rules! fail {
    ($($parts:tt)*) => { return Err($crate::base::failure!($($parts)*)) };
}
pub(crate) use {fail, failure};

impl Kind {
    /// Keeps a peer's code, if it has the form of one.
    pub(crate) fn foreign(code: &str) -> Option<Self> {
        let is_plain = code.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        (is_plain && (1..=64).contains(&code.len())).then(|| Self::Foreign(code.into()))
    }

    /// These four are all the codes of an engine's that we act on.
    pub(crate) fn of_engine(code: &str) -> Self {
        match code {
            "forbidden" => Self::Forbidden,
            "not_found" => Self::NotFound,
            "outcome_unknown" => Self::OutcomeUnknown,
            "unknown_task" => Self::UnknownTask,
            _ => Self::foreign(code).unwrap_or(Self::EngineError),
        }
    }

    pub fn code(&self) -> String {
        json!(self).as_str().unwrap_or_default().into()
    }
}

impl Failure {
    pub fn new(kind: Kind, cause: impl Into<String>) -> Self {
        let (remedy, details, attachments) = Default::default();
        Self { kind, cause: cause.into(), remedy, status: None, details, attachments }
    }

    /// Engines put a code, a sentence or an object under `error`. Ours is always a code.
    pub(crate) fn reported(mut fields: Map<String, Value>) -> Self {
        let text = |key| fields.get(key).and_then(Value::as_str);
        let kind = Kind::of_engine(text("error").unwrap_or_default());
        let cause = text("message").or(text("error")).unwrap_or("The engine reported a failure.");
        let failure = Failure::new(kind, cause);
        let error = fields
            .shift_remove("error")
            .filter(|it| *it != failure.cause && *it != failure.kind.code());
        fields.extend(error.map(|error| ("engine_error".into(), error)));
        failure.with_all(fields)
    }

    /// `message` names the argument, and says what it takes.
    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(Kind::InvalidArgument, message)
    }

    pub(crate) fn file(path: &Path, error: io::Error) -> Self {
        let path = path.display();
        failure!(FileError, "{path}: {error}.", "Check the path and its permissions.")
    }

    pub(crate) fn not_linked() -> Self {
        Self::new(Kind::NotLinked, "This installation is not linked to an account.")
            .advise("Link first: call zm_link, or run `zeromind link`.")
    }

    pub(crate) fn read_only(what: &str) -> Self {
        failure!(ReadOnly, "{what} can change things, and this server runs with --read-only.")
    }

    pub(crate) fn connection_lost(cause: impl fmt::Display) -> Self {
        failure!(ConnectionLost, "The connection to the engine was lost: {cause}.")
    }

    /// A request that was sent and got no answer.
    pub(crate) fn outcome_unknown(cause: impl ToString) -> Self {
        Self::new(Kind::OutcomeUnknown, cause.to_string().trim_end_matches('.').to_owned() + ".")
            .advise("The outcome is unknown: the call may have run. Check before repeating it.")
    }

    pub(crate) fn not_connected() -> Self {
        Self::new(Kind::NotConnected, "No world is attached.")
            .advise("Call world_connect first; world_list shows the choices.")
    }

    /// Adds a sentence to the remedy.
    pub fn advise(self, step: impl fmt::Display) -> Self {
        Self { remedy: format!("{} {step}", self.remedy).trim().into(), ..self }
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.details.insert(key.to_owned(), json!(value));
        self
    }

    pub(crate) fn with_all(mut self, details: Map<String, Value>) -> Self {
        self.details.extend(details);
        self
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self.with("status", status) }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind
    }

    pub(crate) fn retry(&self) -> Retry {
        use Kind::*;
        match self.kind {
            ConnectionLost | EngineClaimed | NoActiveSession | Unreachable => Retry::Later,
            OutcomeUnknown => Retry::IfItOnlyReads,
            InvalidSetting | NewerFormat | NotLinked | UntrustedCertificate => Retry::AfterUserActs,
            Foreign(_) => match self.status {
                Some(429 | 503) => Retry::Later,
                Some(502 | 504) => Retry::IfItOnlyReads,
                _ => Retry::Never,
            },
            AmbiguousName | AmbiguousWorld | BrowserFailed | BuildFailed | Cancelled
            | CannotListen | CheckFailed | EngineError | ExecutionFailed | FileError
            | FixedIdentity | Forbidden | HttpError | InvalidArgument | NotConnected | NotFired
            | NotFound | OutboxFull | OutputTooLarge | PlatformError | ReadOnly | Redirected
            | Refused | RegistrationFailed | StillRunning | SyncIncomplete | TaskFailed
            | Timeout | TooLarge | TooManyTools | TooManyWatchers | ToolDisabled
            | UnexpectedReply | UnknownTask | UnknownTool | UnknownWatcher | Unsupported
            | UploadIncomplete | WorldNotFound => Retry::Never,
        }
    }

    /// Whether a read that failed so is worth sending again.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.retry(), Retry::Later | Retry::IfItOnlyReads)
    }

    /// Whether the other side could not be asked, as opposed to its having refused.
    pub(crate) fn is_outage(&self) -> bool {
        matches!(self.retry(), Retry::Later | Retry::AfterUserActs)
    }

    /// Whether a tool of the service's gave it, as opposed to the way there.
    pub(crate) fn is_an_answer(&self) -> bool {
        let is_of_tool = matches!(
            self.kind,
            Kind::EngineError
                | Kind::Forbidden
                | Kind::Foreign(_)
                | Kind::NoActiveSession
                | Kind::NotFound
                | Kind::PlatformError
                | Kind::UnknownTask
        );
        is_of_tool && self.status.is_none()
    }

    /// Whether the address that was asked has no such route, or is no API at all.
    pub(crate) fn is_absence(&self) -> bool {
        matches!(self.status, Some(400 | 404 | 405 | 410 | 426 | 501))
            || matches!(self.kind, Kind::UnexpectedReply | Kind::Redirected)
    }

    /// No detail can take the place of the first three fields.
    pub fn to_json(&self) -> Value {
        let mut json = json!({ "ok": false, "error": self.kind, "message": self.to_string() });
        for (key, value) in self.details.iter() {
            json.as_object_mut().map(|fields| fields.entry(key).or_insert_with(|| value.clone()));
        }
        json
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let space = if self.remedy.is_empty() { "" } else { " " };
        write!(formatter, "{}{space}{}", self.cause, self.remedy)
    }
}

impl std::error::Error for Failure {}

/// The start of someone else's text, short enough for a message.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_cannot_pass_for_us_or_make_prose_a_code() {
        for code in ["not_linked", "unreachable", "too_large", "-32601"] {
            let failure = Failure::new(Kind::of_engine(code), "");
            assert_eq!((failure.kind.code(), failure.retry()), (code.into(), Retry::Never));
        }
        for prose in ["", "no such entity", "a\nb", &"a".repeat(65)] {
            assert_eq!(Kind::of_engine(prose), Kind::EngineError);
        }
    }

    #[test]
    fn details_add_fields_and_replace_none() {
        let failure =
            failure!(TooLarge, "It is {{big}}.", "Send less.").with("error", "x").with("a", 1);
        let expected =
            r#"{"ok":false,"error":"too_large","message":"It is {big}. Send less.","a":1}"#;
        assert_eq!(failure.to_json().to_string(), expected);
    }

    #[test]
    fn a_refusal_is_retried_by_its_status() {
        let retry =
            |status| Failure::new(Kind::Foreign("a".into()), "").with_status(status).retry();
        assert_eq!([429, 503].map(retry), [Retry::Later; 2]);
        assert_eq!([502, 504].map(retry), [Retry::IfItOnlyReads; 2]);
        assert_eq!([400, 404, 500].map(retry), [Retry::Never; 3]);
    }
}
