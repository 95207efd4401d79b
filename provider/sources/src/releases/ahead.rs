//! Fetches together what several queries about one remote will read.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;

use tracks_domain::Diagnostic;
use tracks_domain::config::Extent;
use tracks_domain::release::{Candidates, ObjectId, ReleaseQuery, TagFamily, installed_version};
use tracks_domain::source::{GitSource, RegistrySource, RemoteSource};
use tracks_domain::version::Version;

use super::last_run;
use super::tags::{Tags, reads_every_tag};
use crate::git::{Ref, Refs, Repository, RepositoryKey, Wanted};
use crate::once::locked;
use crate::{Client, FetchContext, registry};

/// Each query that some work has been done for.
#[derive(Default)]
pub(super) struct SeenQueries(Mutex<HashSet<QueryKey>>);

/// The source, the version, whether there is a channel, and whether the call is nested.
type QueryKey = (String, Option<String>, bool, bool);

impl SeenQueries {
    /// Those of `queries` that no earlier call was given.
    pub fn new_among<'q>(&self, queries: &'q [ReleaseQuery]) -> Vec<&'q ReleaseQuery> {
        let mut seen = locked(&self.0);
        let is_new = |query: &&ReleaseQuery| {
            let version = query.version.as_ref().map(ToString::to_string);
            let has_channel = query.channel.is_some();
            seen.insert((query.shown_source(), version, has_channel, query.is_nested))
        };
        queries.iter().filter(is_new).collect()
    }
}

/// `queries` name one repository, or one module of a registry. A failure is left to the lookup that needs the answer.
pub fn fetch_ahead(client: &Client, queries: &[ReleaseQuery], extent: Extent) {
    if client.settings.offline {
        return;
    }
    last_run::list_ahead(client, queries, extent);
    let lookup = &client.lookup();
    let new = lookup.releases.fetched_ahead.new_among(queries);
    let fetched = match new.first().map(|query| &query.source) {
        Some(RemoteSource::Git(source)) => from_git(lookup, source, &new, extent),
        Some(RemoteSource::Registry(source)) => from_registry(lookup, source, &new),
        None => Ok(()),
    };
    if let Err(error) = fetched {
        log::debug!("Fetching ahead has failed: {}", error.message());
    }
}

fn from_git(
    lookup: &FetchContext,
    first: &GitSource,
    queries: &[&ReleaseQuery],
    extent: Extent,
) -> Result<(), Diagnostic> {
    let repository = Repository::open(lookup, first);
    let refs = repository.refs(lookup)?;
    let mut compared: BTreeMap<&str, BTreeMap<ObjectId, Ref>> = BTreeMap::new();
    let mut opened = BTreeMap::new();
    let mut read_whole = HashSet::new();
    for query in queries {
        let Some(source) = query
            .git()
            .filter(|git| RepositoryKey::of(git) == RepositoryKey::of(first))
        else {
            continue;
        };
        let pinned = pinned_ref(lookup, &repository, &refs, source);
        let family = TagFamily::with_prefix(query.options.tag_prefix.as_deref());
        let tags = Tags::get(lookup, source, &refs, &family, None);
        let of_directory = compared.entry(&source.directory).or_default();
        let (to_compare, to_open) = if !reads_every_tag(query, &tags) {
            let likely = tags.likely_refs(&refs, pinned.as_ref());
            (likely.clone(), likely)
        } else if read_whole.insert((&source.directory, &query.options.tag_prefix)) {
            (tags.all_refs(&refs), Vec::new())
        } else {
            (Vec::new(), Vec::new())
        };
        let index = repository.index(lookup, &source.directory, &[])?;
        for at in to_compare.into_iter().chain(&pinned) {
            if !index.contains_key(&at.object) && !of_directory.contains_key(&at.object) {
                of_directory.insert(at.object.clone(), at.clone());
            }
        }
        for at in to_open.into_iter().chain(&pinned) {
            opened.insert(
                (at.object.clone(), &source.directory),
                (at.clone(), source.directory.clone()),
            );
        }
    }
    let compared = compared
        .into_iter()
        .map(|(directory, refs)| (directory.to_owned(), refs.into_values().collect()));
    repository.fetch_ahead(
        lookup,
        Wanted {
            compared: compared.collect(),
            opened: opened.into_values().collect(),
            with_children: true,
        },
        || {
            let nested = last_run::direct_calls(lookup, &repository, &refs, queries[0]);
            last_run::listing_of(lookup, nested.unwrap_or_default(), extent)
        },
    )
}

/// What the source's `?ref=` names, where that takes no fetch of its own.
fn pinned_ref(
    lookup: &FetchContext,
    repository: &Repository,
    refs: &Refs,
    source: &GitSource,
) -> Option<Ref> {
    let name = source.reference.as_deref()?;
    if refs.tags.is_empty() && refs.branches.is_empty() {
        return None;
    }
    let located = || Some(repository.locate(lookup, source).ok()?.1);
    refs.full_commit(name).or_else(located)
}

fn from_registry(
    lookup: &FetchContext,
    first: &RegistrySource,
    queries: &[&ReleaseQuery],
) -> Result<(), Diagnostic> {
    let listed = registry::versions(lookup, first)?;
    // What is installed is compared with the newest version, and with the newest that has the same major number.
    let newest = Candidates::from_versions(&listed)
        .installed(None)
        .and_then(|newest| newest.published());
    let mut wanted: BTreeMap<Version, BTreeSet<&str>> = BTreeMap::new();
    for query in queries {
        let installed = installed_version(&listed, query.version.as_ref());
        let in_major = installed.and_then(|installed| newest_in_major(&listed, installed));
        let mut versions = Vec::from_iter(installed);
        if !query.is_nested {
            versions.extend(in_major.into_iter().chain(&newest));
        }
        for version in versions {
            let directories = wanted.entry(version.clone()).or_default();
            directories.insert(query.directory());
        }
    }
    registry::fetch_ahead(lookup, first, &Vec::from_iter(wanted), true);
    Ok(())
}

fn newest_in_major<'v>(listed: &'v [Version], installed: &Version) -> Option<&'v Version> {
    let released = listed.iter().filter(|version| !version.is_prerelease());
    let in_major = released.filter(|version| version.segment(0) == installed.segment(0));
    in_major.max().filter(|newest| *newest > installed)
}
