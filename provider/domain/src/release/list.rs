//! Every release of a module, and the best one for each track.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::advice::no_releases;
use super::select::{is_unmerged, select, version_exclusion};
use super::{Compatibility, EvaluatedRelease, ReleaseQuery, ReleaseSource, evaluate};
use crate::Diagnostic;
use crate::channel::Channel;

/// How many of the newest track branches are searched for a fork point. Each search reads every release again.
const UNTAGGED_TRACKS: usize = 100;

pub struct ReleaseList {
    /// Newest first.
    pub releases: Vec<EvaluatedRelease>,
    pub by_track: BTreeMap<String, EvaluatedRelease>,
    /// A mismatch if there are no releases.
    pub diagnostics: Vec<Diagnostic>,
}

/// `query` has no channel.
pub fn list(source: &dyn ReleaseSource, query: &ReleaseQuery) -> Result<ReleaseList, Diagnostic> {
    let own = source.candidates().own.iter();
    let allowed: Vec<_> = own
        .filter(|candidate| version_exclusion(query, candidate).is_none())
        .collect();
    source.prefetch(&allowed);
    let mut releases = Vec::new();
    for candidate in allowed {
        releases.extend(evaluate(source, query, candidate)?);
    }
    let mut by_track = best_by_track(source, query, &releases)?;
    add_untagged_tracks(source, query, &releases, &mut by_track)?;
    let mut diagnostics = Vec::new();
    if releases.is_empty() && by_track.is_empty() {
        diagnostics.push(no_releases(source, query)?);
    }
    Ok(ReleaseList {
        releases,
        by_track,
        diagnostics,
    })
}

/// For each track, the first of `releases` that fits, else one that fits and is not merged, else a guess.
fn best_by_track(
    source: &dyn ReleaseSource,
    query: &ReleaseQuery,
    releases: &[EvaluatedRelease],
) -> Result<BTreeMap<String, EvaluatedRelease>, Diagnostic> {
    let mut ranked = Vec::new();
    for release in releases {
        let verdict = &release.verdict;
        if verdict.compatibility <= Compatibility::Likely && !verdict.tracks.is_empty() {
            ranked.push((
                (verdict.compatibility, is_unmerged(source, query, release)?),
                release,
            ));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut by_track = BTreeMap::new();
    for (_, release) in ranked {
        for track in release.verdict.tracks.iter() {
            by_track
                .entry(track.clone())
                .or_insert_with(|| release.clone());
        }
    }
    Ok(by_track)
}

/// Adds the fork point or the branch of each track that has a branch and no release of its own.
fn add_untagged_tracks(
    source: &dyn ReleaseSource,
    query: &ReleaseQuery,
    releases: &[EvaluatedRelease],
    by_track: &mut BTreeMap<String, EvaluatedRelease>,
) -> Result<(), Diagnostic> {
    let has_tracks = |release: &EvaluatedRelease| release.metadata.support.has_tracks();
    if !releases.is_empty() && !releases.iter().any(has_tracks) {
        return Ok(());
    }
    let Some(repository) = source.repository() else {
        return Ok(());
    };
    for branch in repository
        .track_branches()
        .iter()
        .rev()
        .take(UNTAGGED_TRACKS)
    {
        if by_track.contains_key(&branch.track)
            || repository
                .read_module_digest(&branch.candidate())?
                .is_none()
        {
            continue;
        }
        let mut for_track = [query.clone()];
        for_track[0].channel = Some(Channel::parse(&format!("{}/stable", branch.track))?);
        // A list has no `min_age`, so the time does not matter.
        let best = select(source, &for_track, Timestamp::UNIX_EPOCH)?.best;
        if let Some(best) = best.filter(|best| best.fits() && has_tracks(best)) {
            by_track.insert(branch.track.clone(), best);
        }
    }
    Ok(())
}
