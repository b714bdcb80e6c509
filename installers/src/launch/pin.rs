//! What an entry asks npm for: the text after the `@` in `@origozero/zeromind@1.0.0`.

use semver::{Comparator, Op, Version, VersionReq};

use crate::version::current;

pub(crate) const PACKAGE: &str = "@origozero/zeromind";

/// Every value names a release of our own package. npm also takes an alias, an address or a
/// file in that place, and those do not parse.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pin {
    None,
    Latest,
    Version(Version),
    /// The range as it is spelled, and its alternatives.
    Range(String, Vec<VersionReq>),
}

impl Pin {
    pub fn this_release() -> Self {
        Self::Version(current())
    }

    /// Parses a word of a command, such as `@origozero/zeromind@^1.2`.
    pub fn of_package(word: &str) -> Option<Self> {
        match word.strip_prefix(PACKAGE)? {
            "" => Some(Self::None),
            rest => Self::parse(rest.strip_prefix('@')?),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        // `1.0.0-a.tgz` is a valid version, but npm takes it for a file.
        let is_archive = [".tgz", ".tar"].iter().any(|end| text.to_lowercase().contains(end));
        match Version::parse(text) {
            _ if is_archive => None,
            _ if text == "latest" => Some(Self::Latest),
            Ok(version) => Some(Self::Version(version)),
            Err(_) => {
                let alternatives = text.split("||").map(parse_requirement);
                Some(Self::Range(text.into(), alternatives.collect::<Option<_>>()?))
            }
        }
    }

    /// The word for npx.
    pub fn package(&self) -> String {
        self.text().map_or(PACKAGE.into(), |text| format!("{PACKAGE}@{text}"))
    }

    pub fn text(&self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Latest => Some("latest".into()),
            Self::Version(version) => Some(version.to_string()),
            Self::Range(text, _) => Some(text.clone()),
        }
    }

    /// Whether it can only give a release from before this one.
    pub fn is_older(&self) -> bool {
        match self {
            Self::None | Self::Latest => false,
            Self::Version(version) => version.cmp_precedence(&current()).is_lt(),
            Self::Range(_, alternatives) => !self.is_newer() && !allow_this_release(alternatives),
        }
    }

    /// Whether it cannot give this release, and can give a later one.
    pub fn is_newer(&self) -> bool {
        let starts_ahead = |&Comparator { op, major, minor, patch, .. }: &Comparator| {
            let this = current();
            let bound = (major, minor.unwrap_or(this.minor), patch.unwrap_or(this.patch));
            !matches!(op, Op::Less | Op::LessEq) && bound >= (this.major, this.minor, this.patch)
        };
        match self {
            Self::None | Self::Latest => false,
            Self::Version(version) => version.cmp_precedence(&current()).is_gt(),
            Self::Range(_, alternatives) => {
                let mut bounds = alternatives.iter().flat_map(|range| &range.comparators);
                !allow_this_release(alternatives) && bounds.any(starts_ahead)
            }
        }
    }

    /// The pin after `update --project`, which never lowers one, and keeps a range that allows this release.
    pub fn renewed(&self) -> Self {
        let is_floating = matches!(self, Self::None | Self::Latest);
        if is_floating || self.is_older() { Self::this_release() } else { self.clone() }
    }
}

fn allow_this_release(alternatives: &[VersionReq]) -> bool {
    alternatives.iter().any(|range| range.matches(&current()))
}

/// npm parts a range's bounds by spaces, reads a bare version as exact, and has the form `A - B`. Cargo's rules differ in all three.
fn parse_requirement(text: &str) -> Option<VersionReq> {
    let words: Vec<_> = text.split(' ').filter(|word| !word.is_empty()).collect();
    let words = if let [low, "-", high] = words[..] { vec![">=", low, "<=", high] } else { words };
    let (mut words, mut bounds) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let version = word.trim_start_matches(['<', '>', '=', '^', '~']);
        let operator = &word[..word.len() - version.len()];
        let version =
            if version.is_empty() { words.next()? } else { version }.trim_start_matches('v');
        let is_bare =
            operator.is_empty() && version.starts_with(|first: char| first.is_ascii_digit());
        bounds.push(format!("{}{version}", if is_bare { "=" } else { operator }));
    }
    VersionReq::parse(&bounds.join(",")).ok().filter(|_| !text.contains(','))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::version::VERSION;

    #[test]
    fn only_a_release_of_our_package_parses() {
        for text in [
            "1.0.0",
            "0.7.0-rc.1",
            "latest",
            "^1",
            "~1.2",
            "1.x",
            "*",
            ">=1 <3 || 4",
            "v1.0.0",
            "1.0.0 - 2",
            ">= 1.0.0",
        ] {
            let word = format!("{PACKAGE}@{text}");
            assert_eq!(Pin::of_package(&word).map(|pin| pin.package()), Some(word));
        }
        for rest in [
            "-evil",
            "/x",
            "@",
            "@ ",
            "@banana",
            "@npm:evil",
            "@npm:evil@1.0.0",
            "@file:.",
            "@.",
            "@..",
            "@~/x",
            "@evil/repo",
            "@github:evil/repo",
            "@https://a.test/x",
            "@x.tgz",
            "@1.0.0-x.tgz",
            "@1.0.0+x.TAR.gz",
            "@1 || npm:evil",
            "@1&calc",
            "@1,2",
            "@1.0.0\n",
        ] {
            assert_eq!(Pin::of_package(&format!("{PACKAGE}{rest}")), None, "{rest}");
        }
    }

    #[test]
    fn renewing_never_lowers_a_pin_and_keeps_a_range_that_allows_this_release() {
        for (text, renewed) in [
            ("0.7.0", VERSION),
            ("latest", VERSION),
            ("^0.7", VERSION),
            ("99.0.0", "99.0.0"),
            ("^99", "^99"),
            (">=0.7", ">=0.7"),
            (">=0.7 <0.9", VERSION),
            ("0.7 - 99", "0.7 - 99"),
            (&format!(">{VERSION}"), &format!(">{VERSION}")),
            ("0.7 || 99.x", "0.7 || 99.x"),
        ] {
            assert_eq!(Pin::parse(text).unwrap().renewed().text().unwrap(), renewed, "{text}");
        }
    }
}
