//! The one error type: its kind, its cause, the remedy, and any details.

use std::{fmt, io, path::Path, time::Duration};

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

/// Whether the request that failed was carried out. Whoever sends a request sets this.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Ran {
    /// It never left, or was refused before it reached its tool.
    #[default]
    No,
    /// It left, and no verdict came back.
    Maybe,
    /// The failure is the tool's own answer.
    Yes,
}

/// What it takes for a failure's cause to go away.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outlook {
    MayPass,
    NeedsUser,
    /// The same request would fail the same way.
    Final,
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
    #[serde(skip)]
    pub(crate) ran: Ran,
    /// The seconds that the service asked us to wait before trying again.
    #[serde(skip)]
    pub(crate) retry_after: Option<u16>,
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
        let (ran, retry_after, status) = Default::default();
        Self { kind, cause: cause.into(), remedy, ran, retry_after, status, details, attachments }
    }

    /// An engine's own answer to a call.
    pub(crate) fn of_engine(kind: Kind, cause: impl Into<String>) -> Self {
        let ran = if kind == Kind::OutcomeUnknown { Ran::Maybe } else { Ran::Yes };
        Self::new(kind, cause).having_run(ran)
    }

    /// Engines put a code, a sentence or an object under `error`. Ours is always a code.
    pub(crate) fn reported(mut fields: Map<String, Value>) -> Self {
        let text = |key| fields.get(key).and_then(Value::as_str);
        let kind = Kind::of_engine(text("error").unwrap_or_default());
        let cause = text("message").or(text("error")).unwrap_or("The engine reported a failure.");
        let failure = Failure::of_engine(kind, cause);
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
            .having_run(Ran::Maybe)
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

    pub(crate) fn having_run(self, ran: Ran) -> Self {
        Self { ran, ..self }
    }

    pub(crate) fn with_retry_after(self, pause: Option<Duration>) -> Self {
        let seconds = |pause: Duration| pause.as_secs().try_into().unwrap_or(u16::MAX);
        Self { retry_after: pause.map(seconds), ..self }
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        self.retry_after.map(|seconds| Duration::from_secs(seconds.into()))
    }

    pub(crate) fn with_attachments(self, attachments: Vec<ContentBlock>) -> Self {
        Self { attachments: attachments.into(), ..self }
    }

    pub(crate) fn outlook(&self) -> Outlook {
        use Kind::*;
        match self.kind {
            ConnectionLost | EngineClaimed | NoActiveSession | OutcomeUnknown | Unreachable => {
                Outlook::MayPass
            }
            InvalidSetting | NewerFormat | NotLinked | UntrustedCertificate => Outlook::NeedsUser,
            Foreign(_) if matches!(self.status, Some(429 | 502..=504)) => Outlook::MayPass,
            AmbiguousName | AmbiguousWorld | BrowserFailed | BuildFailed | Cancelled
            | CannotListen | CheckFailed | EngineError | ExecutionFailed | FileError
            | FixedIdentity | Forbidden | Foreign(_) | HttpError | InvalidArgument
            | NotConnected | NotFired | NotFound | OutboxFull | OutputTooLarge | PlatformError
            | ReadOnly | Redirected | Refused | RegistrationFailed | StillRunning
            | SyncIncomplete | TaskFailed | Timeout | TooLarge | TooManyTools | TooManyWatchers
            | ToolDisabled | UnexpectedReply | UnknownTask | UnknownTool | UnknownWatcher
            | Unsupported | UploadIncomplete | WorldNotFound => Outlook::Final,
        }
    }

    /// The one rule for sending a request again.
    pub(crate) fn may_retry(&self, only_reads: bool) -> bool {
        self.outlook() == Outlook::MayPass && self.is_harmless_to_repeat(only_reads)
    }

    pub(crate) fn is_harmless_to_repeat(&self, only_reads: bool) -> bool {
        only_reads || self.ran == Ran::No
    }

    /// The failure as its caller is told it. A write that may have run neither succeeded nor failed.
    pub(crate) fn for_caller(self, only_reads: bool) -> Self {
        if only_reads || self.ran != Ran::Maybe || self.is(Kind::OutcomeUnknown) {
            return self;
        }
        Self { status: self.status, details: self.details, ..Self::outcome_unknown(self.cause) }
    }

    /// Whether the service or the engine could not be reached, as opposed to its having refused.
    pub(crate) fn is_outage(&self) -> bool {
        self.outlook() != Outlook::Final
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
        let joint = match &*self.remedy {
            "" => "",
            // A cause may end in the service's own words, which need not be a sentence.
            _ if self.cause.ends_with(char::is_alphanumeric) => ". ",
            _ => " ",
        };
        write!(formatter, "{}{joint}{}", self.cause, self.remedy)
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
            assert_eq!((failure.kind.code(), failure.outlook()), (code.into(), Outlook::Final));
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
    fn a_write_goes_again_only_if_it_did_not_run_and_is_unknown_if_it_may_have() {
        let http = |status| Failure::new(Kind::Foreign("http".into()), "").with_status(status);
        for (failure, ran, retries_read, retries_write, code_for_write) in [
            (http(429), Ran::No, true, true, "http"),
            (http(400), Ran::No, false, false, "http"),
            (http(500), Ran::Maybe, false, false, "outcome_unknown"),
            (http(503), Ran::Maybe, true, false, "outcome_unknown"),
            (failure!(Unreachable, ""), Ran::No, true, true, "unreachable"),
            (failure!(Unreachable, ""), Ran::Maybe, true, false, "outcome_unknown"),
            (failure!(UnexpectedReply, ""), Ran::Maybe, false, false, "outcome_unknown"),
            (failure!(NoActiveSession, ""), Ran::Yes, true, false, "no_active_session"),
            (Failure::not_linked(), Ran::No, false, false, "not_linked"),
        ] {
            let failure = failure.having_run(ran);
            let retries = [true, false].map(|only_reads| failure.may_retry(only_reads));
            assert_eq!(retries, [retries_read, retries_write], "{failure:?}");
            assert_eq!(failure.clone().for_caller(true), failure);
            assert_eq!(failure.for_caller(false).kind.code(), code_for_write);
        }
    }
}
