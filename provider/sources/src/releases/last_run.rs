//! Uses the time in which a remote lists its releases for the work that the last run's answers predict.
//!
//! The cached modules are parsed, and the remotes that they lead to are asked at the same time. No answer depends on the
//! prediction: where it is wrong, the work is only wasted.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use tracks_domain::config::{Extent, local_children};
use tracks_domain::constraint::Constraint;
use tracks_domain::release::{ObjectId, ReleaseQuery, TagFamily, installed_version};
use tracks_domain::source::{GitSource, RegistrySource, RemoteSource, join_path};
use tracks_hcl::{Block, Module};

use super::tags::{Tags, reads_every_tag};
use crate::git::{Ref, Refs, Repository};
use crate::{Client, FetchContext, parallel, registry};

/// How many remotes, or versions of one registry's module, one remote leads to at a time.
const AT_ONCE: usize = 8;

/// Returns when the remotes of `queries` have listed their releases. A failure is left to the lookup that needs the answer.
pub(super) fn list_ahead(client: &Client, queries: &[ReleaseQuery], extent: Extent) {
    let mut by_remote: BTreeMap<String, Vec<&ReleaseQuery>> = BTreeMap::new();
    for query in client.releases.listed_ahead.new_among(queries) {
        by_remote.entry(query.remote()).or_default().push(query);
    }
    let groups = Vec::from_iter(by_remote.into_values());
    parallel::map(&groups, AT_ONCE, |queries| {
        let lookup = client.lookup();
        match &queries[0].source {
            RemoteSource::Git(source) => list_git(&lookup, source, queries, extent),
            RemoteSource::Registry(source) => list_registry(&lookup, source, queries, extent),
        }
    });
}

fn list_git(lookup: &FetchContext, first: &GitSource, queries: &[&ReleaseQuery], extent: Extent) {
    let repository = Repository::open(lookup, first);
    if repository.has_listed_refs() {
        return;
    }
    let read_cache = || {
        if let Some(refs) = repository.cached_refs(lookup) {
            read_cached(&lookup.cache_only(), &repository, &refs, queries, extent);
        }
    };
    let mut sources = queries.iter().filter_map(|query| query.git());
    let needs_head = sources.any(|source| source.reference.as_deref() == Some("HEAD"));
    let list_head = needs_head.then_some(|| drop(repository.head(lookup)));
    parallel::beside(Some(read_cache), || {
        parallel::beside(list_head, || drop(repository.refs(lookup)));
    });
}

/// Parses what `queries` will read if the refs are still `refs`.
fn read_cached(
    lookup: &FetchContext,
    repository: &Arc<Repository>,
    refs: &Refs,
    queries: &[&ReleaseQuery],
    extent: Extent,
) {
    let mut parser = CachedModules {
        lookup,
        repository,
        seen: HashSet::new(),
    };
    let list = |nested| listing_of(lookup, nested, extent);
    // The releases of a module mostly call the same remotes, so those of the first are asked before the rest are parsed.
    // Its own directory comes before its children for the same reason.
    let (first, rest) = queries.split_at(queries.len().min(1));
    let direct = direct_calls(lookup, repository, refs, queries[0]).unwrap_or_default();
    parallel::beside(list(direct), || {
        parallel::beside(list(parser.parse_pinned(refs, first)), || {
            parallel::beside(list(parser.parse_pinned(refs, rest)), || {
                for query in queries {
                    parser.parse_likely(refs, query);
                }
            });
        });
    });
}

/// The work of asking the remotes of `nested` for their releases, if the run will read them.
pub(super) fn listing_of(
    client: &Client,
    nested: Vec<ReleaseQuery>,
    extent: Extent,
) -> Option<impl FnOnce() + Send> {
    let is_needed = extent == Extent::Nested && !nested.is_empty();
    is_needed.then_some(move || list_ahead(client, &nested, extent))
}

/// The queries for the remote modules that the pinned release calls from its own directory, if the cache has it.
pub(super) fn direct_calls(
    lookup: &FetchContext,
    repository: &Arc<Repository>,
    refs: &Refs,
    query: &ReleaseQuery,
) -> Option<Vec<ReleaseQuery>> {
    let lookup = &lookup.cache_only();
    let source = query.git()?;
    let at = fixed_ref(refs, source)?;
    let checkout = repository.checkout(lookup, &at).ok()?;
    let module = checkout.package.parse(lookup, &source.directory)?;
    Some(module.calls.values().filter_map(remote_query).collect())
}

/// The tag or the commit that the source names. A branch has too often moved on to predict anything.
fn fixed_ref(refs: &Refs, source: &GitSource) -> Option<Ref> {
    let name = source.reference.as_deref()?;
    refs.full_commit(name).or_else(|| refs.tag(name).cloned())
}

struct CachedModules<'a> {
    lookup: &'a FetchContext<'a>,
    repository: &'a Arc<Repository>,
    /// Each commit and directory that has been parsed.
    seen: HashSet<(ObjectId, String)>,
}

impl CachedModules<'_> {
    /// Parses the releases that `queries` are pinned to, and returns the queries for the remote modules that those call.
    fn parse_pinned(&mut self, refs: &Refs, queries: &[&ReleaseQuery]) -> Vec<ReleaseQuery> {
        let mut nested = Vec::new();
        for source in queries.iter().filter_map(|query| query.git()) {
            if let Some(at) = fixed_ref(refs, source) {
                for module in self.parse(&at, &source.directory) {
                    nested.extend(module.calls.values().filter_map(remote_query));
                }
            }
        }
        nested
    }

    /// Parses the releases that the pinned one will be compared with.
    fn parse_likely(&mut self, refs: &Refs, query: &ReleaseQuery) {
        let Some(source) = query.git() else { return };
        let family = TagFamily::with_prefix(query.options.tag_prefix.as_deref());
        let tags = Tags::get(self.lookup, source, refs, &family, None);
        self.repository
            .index(self.lookup, &source.directory, &[])
            .ok();
        if !reads_every_tag(query, &tags) {
            for likely in tags.likely_refs(refs, fixed_ref(refs, source).as_ref()) {
                self.parse(likely, &source.directory);
            }
        }
    }

    /// The module in `directory` and its local children, without those that were parsed before or are not cached.
    fn parse(&mut self, at: &Ref, directory: &str) -> Vec<Arc<Module>> {
        let mut modules = Vec::new();
        let mut directories = vec![directory.to_owned()];
        while let Some(directory) = directories.pop() {
            if self.seen.insert((at.commit.clone(), directory.clone()))
                && let Ok(checkout) = self.repository.checkout(self.lookup, at)
                && let Some(module) = checkout.package.parse(self.lookup, &directory)
            {
                let children = local_children(&module);
                directories.extend(children.filter_map(|path| join_path(&directory, &path)));
                modules.push(module);
            }
        }
        modules
    }
}

/// The query for a `module` block that names a git or registry module in literals.
fn remote_query(block: &Block) -> Option<ReleaseQuery> {
    let source = block.attribute("source")?.expr.as_literal()?;
    let mut query = ReleaseQuery::new(source, None).ok()?;
    query.is_nested = true;
    if let RemoteSource::Git(git) = &mut query.source {
        git.reference.get_or_insert_with(|| "HEAD".to_owned());
    }
    if let Some(version) = block.attribute("version") {
        query.version = Some(Constraint::parse(version.expr.as_literal()?).ok()?);
    }
    Some(query)
}

/// Asks at once for the versions, for where the installed ones lie, and for the refs of the repository that held them.
fn list_registry(
    lookup: &FetchContext,
    first: &RegistrySource,
    queries: &[&ReleaseQuery],
    extent: Extent,
) {
    let cached = registry::cached_versions(lookup, first);
    // An exact version can be asked for before the list shows that it exists. The answer may be a large archive.
    let exact = queries
        .iter()
        .filter_map(|query| query.version.as_ref()?.exact());
    let mut versions = Vec::from_iter(exact.take(registry::DOWNLOADS_AT_ONCE));
    let mut in_git = Vec::new();
    for query in queries {
        if let RemoteSource::Registry(source) = &query.source
            && let Some(version) = installed_version(&cached, query.version.as_ref())
            && let Some(git) = registry::cached_git_source(lookup, source, version)
            && git.reference.is_some()
        {
            versions.push(version);
            in_git.push(ReleaseQuery {
                source: RemoteSource::Git(git),
                version: None,
                ..(*query).clone()
            });
        }
    }
    versions.sort();
    versions.dedup();
    let list_repository = (!in_git.is_empty()).then_some(|| list_ahead(lookup, &in_git, extent));
    let locate = (!versions.is_empty()).then_some(|| {
        parallel::map(&versions, AT_ONCE, |version| {
            registry::locate(lookup, first, version);
        });
    });
    parallel::beside(list_repository, || {
        parallel::beside(locate, || drop(registry::versions(lookup, first)));
    });
}
