//! A regular expression that is written in the source, compiled once.

macro_rules! pattern {
    ($regex:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($regex).expect("the pattern is valid"));
        &*COMPILED
    }};
}

pub(super) use pattern;
