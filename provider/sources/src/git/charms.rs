//! The charms that a repository builds.

use std::sync::Arc;

use tracks_domain::Diagnostic;
use tracks_domain::charm::{METADATA_FILES, Metadata, is_fixture, metadata_directories};
use tracks_domain::source::join_path;

use super::{Ref, Repository};
use crate::FetchContext;

const CACHE_KIND: &str = "built-charms";

impl Repository {
    /// The names in the charm metadata at `at`, without those of test charms.
    pub fn built_charms(
        self: &Arc<Self>,
        lookup: &FetchContext,
        at: &Ref,
    ) -> Result<Arc<Vec<String>>, Diagnostic> {
        self.built_charms.get(&*at.commit, || {
            let cache = lookup.cache.conclusions();
            if let Some(names) = cache.get_json(CACHE_KIND, &at.commit) {
                return Ok(names);
            }
            let checkout = self.checkout(lookup, at)?;
            let entries = checkout.package.entries();
            let mut paths = Vec::new();
            for directory in metadata_directories(entries.keys().map(String::as_str), "") {
                paths.extend(
                    METADATA_FILES
                        .iter()
                        .filter_map(|name| join_path(directory, name)),
                );
            }
            let paths = paths.iter().map(String::as_str);
            let paths: Vec<&str> = paths.filter(|path| !is_fixture(path)).collect();
            let contents = checkout.package.read(lookup, &paths)?;
            let names = (contents.iter().flatten())
                .filter_map(|content| Metadata::parse(content).ok()?.name)
                .collect();
            cache.put_json(CACHE_KIND, &at.commit, &names);
            Ok(Arc::new(names))
        })
    }
}
