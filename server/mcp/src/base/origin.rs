//! Addresses of a service.

use url::Url;

use super::{Result, excerpt, fail};

/// The base address of a service, as `http` or `https`.
#[derive(Clone)]
pub(crate) struct Origin(Url);

impl Origin {
    /// None unless it is a plain address, with no credentials.
    pub fn parse(text: &str) -> Option<Self> {
        let text =
            text.strip_prefix("ws").map_or_else(|| text.to_owned(), |it| format!("http{it}"));
        let plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.username().is_empty()
                && url.password().or(url.query()).or(url.fragment()).is_none()
        };
        Url::parse(text.trim_end_matches('/')).ok().filter(plain).map(Self)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    /// The address of a route. No segment can lead to another route.
    pub fn join(&self, segments: &[&str]) -> Result<Url> {
        let steers = |c: char| c.is_control() || c.is_whitespace() || "/\\?#%".contains(c);
        let is_bad =
            |segment: &&&str| matches!(**segment, "" | "." | "..") || segment.contains(steers);
        if let Some(bad) = segments.iter().find(is_bad) {
            let bad = excerpt(bad, 80);
            fail!(
                InvalidArgument,
                "{bad:?} is not a valid guid. Use one exactly as a search or a listing gave it."
            );
        }
        let mut url = self.0.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_segment_cannot_lead_to_another_route() {
        let origin = Origin::parse("wss://example.com/base/").unwrap();
        assert_eq!(
            origin.join(&["v1", "é"]).unwrap().as_str(),
            "https://example.com/base/v1/%C3%A9"
        );
        for segment in ["", "..", "a/b", "a?b", "a#b", "%2e", "a b"] {
            assert!(origin.join(&[segment]).is_err(), "{segment}");
        }
        assert!(
            ["http://u@a", "http://a?k", "ftp://a"]
                .into_iter()
                .all(|it| Origin::parse(it).is_none())
        );
    }
}
