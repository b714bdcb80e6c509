//! What an entry asks npm for: the text after the `@` in `@origozero/zeromind@1.0.0`.

use semver::{Comparator, Version, VersionReq};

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
            Self::Range(_, alternatives) => {
                !self.is_newer() && !alternatives.iter().any(|range| range.matches(&current()))
            }
        }
    }

    /// Whether it names a release after this one.
    pub fn is_newer(&self) -> bool {
        let is_ahead = |&Comparator { major, minor, patch, .. }: &Comparator| {
            Version::new(major, minor.unwrap_or(0), patch.unwrap_or(0)) > current()
        };
        match self {
            Self::None | Self::Latest => false,
            Self::Version(version) => version.cmp_precedence(&current()).is_gt(),
            Self::Range(_, alternatives) => {
                alternatives.iter().flat_map(|range| &range.comparators).any(is_ahead)
            }
        }
    }

    /// The pin after `update --project`, which never lowers one, and keeps a range that allows this release.
    pub fn renewed(&self) -> Self {
        let is_floating = matches!(self, Self::None | Self::Latest);
        if is_floating || self.is_older() { Self::this_release() } else { self.clone() }
    }
}

/// npm parts a range's bounds by spaces, and reads a bare version as exact. Cargo's rules differ in both.
fn parse_requirement(text: &str) -> Option<VersionReq> {
    let in_cargos_spelling = |bound: &str| match bound.trim_start_matches('v') {
        bare if bare.starts_with(|first: char| first.is_ascii_digit()) => format!("={bare}"),
        other => other.to_owned(),
    };
    let bounds: Vec<_> = text.split(' ').filter(|bound| !bound.is_empty()).collect();
    let bounds: Vec<_> = bounds.into_iter().map(in_cargos_spelling).collect();
    VersionReq::parse(&bounds.join(",")).ok().filter(|_| !text.contains(','))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::version::VERSION;

    #[test]
    fn only_a_release_of_our_package_parses() {
        for text in
            ["1.0.0", "0.7.0-rc.1", "latest", "^1", "~1.2", "1.x", "*", ">=1 <3 || 4", "v1.0.0"]
        {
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
            ("0.7 || 99.x", "0.7 || 99.x"),
        ] {
            assert_eq!(Pin::parse(text).unwrap().renewed().text().unwrap(), renewed, "{text}");
        }
    }
}
