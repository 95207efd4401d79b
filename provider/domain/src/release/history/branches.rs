//! Which branches are named after a track.

use crate::channel::{RISKS, is_track};
use crate::release::{Candidate, RefKind};

/// A branch from which the releases of one track are made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrackBranch {
    pub name: String,
    pub track: String,
    pub commit: String,
}

impl TrackBranch {
    /// The track branches among `branches`, which are names and commits. The oldest track comes first.
    pub fn among<'a>(branches: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Self> {
        let mut found = Vec::new();
        for (name, commit) in branches {
            if let Some(track) = track_of_branch(name) {
                found.push(Self {
                    name: name.to_owned(),
                    track: track.to_owned(),
                    commit: commit.to_owned(),
                });
            }
        }
        found.sort_by_cached_key(|branch| {
            let parts = branch.track.split(|c: char| !c.is_ascii_digit());
            let numbers: Vec<u64> = parts.filter_map(|digits| digits.parse().ok()).collect();
            let length = branch.track.len();
            (numbers.is_empty(), numbers, length, branch.name.clone())
        });
        found
    }

    pub fn candidate(&self) -> Candidate {
        Candidate::branch(&self.name, &self.commit)
    }
}

impl Candidate {
    pub fn branch(name: &str, commit: &str) -> Self {
        Self {
            kind: RefKind::Branch,
            name: name.to_owned(),
            tag: None,
            commit: Some(commit.into()),
            floating: true,
        }
    }
}

/// Whether `text` is `count` numbers joined by dots.
fn is_numbers(text: &str, count: usize) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split('.').count() == count && text.split('.').all(is_number)
}

/// The track that a branch is named after.
///
/// Only `track/` and `stable/` may be followed by a word. Elsewhere a word is a topic, as in `release-notes`, and
/// three numbers are one release that is being prepared.
pub fn track_of_branch(name: &str) -> Option<&str> {
    let is_numbered = |track: &&str| is_numbers(track, 1) || is_numbers(track, 2);
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    if let Some(track) = after(&["track/", "stable/"]) {
        return is_track(track).then_some(track);
    }
    if let Some(track) = after(&["release-", "release_", "release/", "stable-"]) {
        return Some(track).filter(is_numbered);
    }
    if let Some((track, risk)) = name.split_once('/') {
        let is_channel = RISKS.contains(&risk) && (track == "latest" || is_numbered(&track));
        return is_channel.then_some(track);
    }
    let bare = name.strip_prefix('v').unwrap_or(name);
    (name == "latest" || is_numbers(bare, 2)).then_some(bare)
}

/// Whether the name alone shows that releases are made from the branch. The default branch is long-lived too.
pub fn is_long_lived_branch(name: &str) -> bool {
    ["main", "master"].contains(&name) || track_of_branch(name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_of_track_branch_is_read() {
        for (name, track) in [
            ("track/2", "2"),
            ("track/ckf-1.9", "ckf-1.9"),
            ("stable/squid", "squid"),
            ("release_1.33", "1.33"),
            ("release-1.18", "1.18"),
            ("release/3", "3"),
            ("stable-24.04", "24.04"),
            ("v1.4", "1.4"),
            ("25.10", "25.10"),
            ("16/edge", "16"),
            ("latest/beta", "latest"),
            ("latest", "latest"),
        ] {
            assert_eq!(track_of_branch(name), Some(track), "{name}");
        }
    }

    #[test]
    fn topic_branches_name_no_track() {
        for name in [
            "main",
            "release-notes",
            "release-1.2.3",
            "release_1.24+ck1",
            "fix/edge",
            "16/stable/hotfix",
            "track/a/b",
            "1234",
            "v2",
            "vlatest",
        ] {
            assert_eq!(track_of_branch(name), None, "{name}");
        }
    }

    #[test]
    fn tracks_are_ordered_by_their_numbers() {
        let names = ["latest", "track/1.10-rc", "track/1.10", "track/1.9"];
        let sorted = TrackBranch::among(names.map(|name| (name, "")));
        assert_eq!(
            Vec::from_iter(sorted.iter().map(|branch| branch.track.as_str())),
            ["1.9", "1.10", "1.10-rc", "latest"]
        );
    }
}
