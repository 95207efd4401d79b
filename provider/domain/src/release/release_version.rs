//! The part of a release's name that orders it.

use std::cmp::Ordering;
use std::fmt;

use crate::version::Version;

/// `2.0.0`, `3.6-tf.1`, `3.6+patch-1` or `rev123`. Displays as it was published. Every version is above every `revN`.
#[derive(Clone, Debug)]
pub struct ReleaseVersion {
    spelling: String,
    /// Boxed, since a repository may have many thousands of `revN` tags, which have none.
    version: Option<Box<Version>>,
    /// The `N` of `revN`, `-tf.N` or `+patch-N`.
    revision: Option<u64>,
}

fn digits(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

impl ReleaseVersion {
    pub fn try_parse(text: &str) -> Option<Self> {
        let number = |version: Option<Version>, revision| Self {
            spelling: text.to_owned(),
            version: version.map(Box::new),
            revision,
        };
        if let Some(revision) = text.strip_prefix("rev") {
            return Some(number(None, Some(digits(revision)?)));
        }
        let fixed = ["-tf", "+patch"].iter().find_map(|mark| {
            let (numbers, revision) = text.split_once(mark)?;
            let version = Version::try_parse(numbers).filter(|version| !version.is_prerelease())?;
            Some(number(
                Some(version),
                Some(digits(
                    revision.strip_prefix(['.', '-']).unwrap_or(revision),
                )?),
            ))
        });
        fixed
            .or_else(|| Self::from_numbered_metadata(text))
            .or_else(|| Some(number(Some(Version::try_parse(text)?), None)))
    }

    /// A fixed release of the track `numbers`, which has one or two of them.
    fn of_track(text: &str, numbers: &str, revision: &str) -> Option<Self> {
        let version = Version::try_parse(numbers)
            .filter(|version| version.segments().len() <= 2 && !version.is_prerelease())?;
        Some(Self {
            spelling: text.to_owned(),
            version: Some(Box::new(version)),
            revision: Some(digits(revision)?),
        })
    }

    /// `1.33+ck1`: a track, and then letters and a number.
    fn from_numbered_metadata(text: &str) -> Option<Self> {
        let (numbers, metadata) = text.split_once('+')?;
        let revision = metadata.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        Self::of_track(text, numbers, revision).filter(|_| revision != metadata)
    }

    /// `1.33-1299`: a track and a build.
    pub(super) fn from_build(text: &str) -> Option<Self> {
        let (numbers, build) = text.split_once('-')?;
        Self::of_track(text, numbers, build)
    }

    /// `2026-02-24` or `v2026-02-24`, which counts as version 2026.2.24.
    pub(super) fn from_date(text: &str) -> Option<Self> {
        let date = text.strip_prefix('v').unwrap_or(text);
        if date.len() != "2026-02-24".len() || date.parse::<jiff::civil::Date>().is_err() {
            return None;
        }
        Some(Self {
            spelling: text.to_owned(),
            version: Some(Box::new(Version::try_parse(&date.replace('-', "."))?)),
            revision: None,
        })
    }

    /// The same number, published as `spelling`.
    pub(super) fn spelt(self, spelling: &str) -> Self {
        Self {
            spelling: spelling.to_owned(),
            ..self
        }
    }

    /// The `N` of `revN`.
    pub fn charm_revision(&self) -> Option<u64> {
        self.revision.filter(|_| self.version.is_none())
    }

    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    /// `None` for `revN`. That of `3.6-tf.1` is `3.6`, so it is no prerelease.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_deref()
    }

    /// Whether it is `3.6-tf.1` or `3.6+patch-1`, with any count of numbers.
    pub(super) fn has_revision_suffix(&self) -> bool {
        self.version.is_some() && self.revision.is_some()
    }

    /// The numbers of `3.6-tf.1` or `3.6+patch-1`: the track that it is a fixed release of.
    pub(super) fn fixed_track(&self) -> Option<String> {
        self.version()
            .map(Version::written)
            .filter(|numbers| self.has_revision_suffix() && numbers.len() <= 2)
            .map(|numbers| numbers.join("."))
    }

    /// Whether it is a version and nothing more, with fewer than three numbers: `3.6` or `v1`.
    pub(crate) fn is_partial(&self) -> bool {
        let short = |version: &Version| version.segments().len() < 3 && !version.is_prerelease();
        self.revision.is_none()
            && !self.spelling.contains('+')
            && self.version.as_deref().is_some_and(short)
    }
}

impl From<Version> for ReleaseVersion {
    fn from(version: Version) -> Self {
        Self {
            spelling: version.to_string(),
            version: Some(Box::new(version)),
            revision: None,
        }
    }
}

impl Ord for ReleaseVersion {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.version, self.revision).cmp(&(&other.version, other.revision))
    }
}

impl PartialOrd for ReleaseVersion {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ReleaseVersion {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ReleaseVersion {}

impl fmt::Display for ReleaseVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_above_revisions_and_serials_count_as_numbers() {
        let rising = [
            "rev9",
            "rev32571221121",
            "0.1.0",
            "3.6-rc1",
            "3.6",
            "3.6-tf.2",
            "3.6+patch-10",
            "3.6.1",
            "v3.10",
        ];
        assert!(
            rising
                .map(|text| ReleaseVersion::try_parse(text).unwrap())
                .is_sorted_by(|a, b| a < b)
        );
    }

    #[test]
    fn decoys_are_no_numbers() {
        for text in [
            "rev-13",
            "rev+1",
            "revundefined",
            "revision-1",
            "rev",
            "tf-manual",
        ] {
            assert!(ReleaseVersion::try_parse(text).is_none(), "{text}");
        }
    }
}
