//! The content of files, from the cache or else the remote.
//!
//! A blob is cached under its id. To create a file takes longer than to judge a small module, so the blobs of a large
//! fetch share entries instead. Such an entry is a bundle, and each repository has an index of its bundles.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tracks_domain::Diagnostic;

use super::{Ref, Repository, check_batch, locked, objects};
use crate::{FetchContext, cache, parallel};

const BLOB: &str = "blob";
const BUNDLE: &str = "blob-bundle";
const BUNDLE_INDEX: &str = "blob-bundle-index";

/// A fetch of fewer blobs than this is cached one blob to an entry.
const LEAST_TO_BUNDLE: usize = 64;
/// A bundle ends once it has this many bytes, since all of it is read for the sake of one blob.
const BUNDLE_BYTES: usize = 128 << 10;
const RECENT_BYTES: usize = 8 << 20;

/// The content of each blob, by its id.
type Blobs = HashMap<String, Vec<u8>>;

/// The blobs that this process has read last. Many rules read the files of one release.
#[derive(Default)]
pub(crate) struct RecentBlobs {
    blobs: Blobs,
    bytes: usize,
}

impl RecentBlobs {
    /// The content for each id, if all are here.
    pub(super) fn get(&self, ids: &[&str]) -> Option<Result<Vec<Vec<u8>>, Diagnostic>> {
        let has_all = ids.iter().all(|id| self.blobs.contains_key(*id));
        has_all.then(|| objects::in_order(&self.blobs, ids))
    }

    /// Starts afresh when it is full.
    pub(super) fn add(&mut self, blobs: &Blobs) {
        for (id, content) in blobs {
            let bytes = id.len() + content.len();
            if bytes > RECENT_BYTES || self.blobs.contains_key(id) {
                continue;
            }
            if self.bytes + bytes > RECENT_BYTES {
                *self = Self::default();
            }
            self.bytes += bytes;
            self.blobs.insert(id.clone(), content.clone());
        }
    }
}

/// Which bundle holds each blob. An entry that is lost or out of date only costs a fetch.
pub(super) struct BundleIndex {
    /// The ids in each bundle, in their order there, by the bundle's key.
    ids: BTreeMap<String, Vec<String>>,
    keys: HashMap<String, String>,
}

impl BundleIndex {
    fn load(lookup: &FetchContext, repository: &str) -> Self {
        let mut index = Self {
            ids: BTreeMap::new(),
            keys: HashMap::new(),
        };
        let stored: Option<BTreeMap<String, Vec<String>>> =
            lookup.cache.get_json(BUNDLE_INDEX, repository);
        for (key, ids) in stored.unwrap_or_default() {
            if lookup.cache.contains(BUNDLE, &key) {
                index.add(key, ids);
            }
        }
        index
    }

    fn add(&mut self, key: String, ids: Vec<String>) {
        for id in &ids {
            self.keys.insert(id.clone(), key.clone());
        }
        self.ids.insert(key, ids);
    }

    /// Takes a damaged bundle out.
    fn remove(&mut self, key: &str) {
        self.ids.remove(key);
        self.keys.retain(|_, other| other != key);
    }
}

impl Repository {
    fn with_bundles<T>(
        &self,
        lookup: &FetchContext,
        work: impl FnOnce(&mut BundleIndex) -> T,
    ) -> T {
        work(locked(&self.bundles).get_or_insert_with(|| BundleIndex::load(lookup, &self.name)))
    }

    /// Those of `ids` that the cache lacks.
    pub(super) fn uncached_blobs<'a>(
        &self,
        lookup: &FetchContext,
        mut ids: Vec<&'a str>,
    ) -> Vec<&'a str> {
        if lookup.cache.contains_any(BLOB) {
            ids.retain(|id| !lookup.cache.contains(BLOB, id));
        }
        if !ids.is_empty() {
            self.with_bundles(lookup, |index| {
                ids.retain(|id| !index.keys.contains_key(*id))
            });
        }
        ids
    }

    /// Hands `read` the content of each blob, while the new ones are being cached. `within` are the commits that hold them.
    pub(super) fn with_blobs<T>(
        &self,
        lookup: &FetchContext,
        ids: &[&str],
        within: &[&Ref],
        read: impl FnOnce(&Blobs) -> T,
    ) -> Result<T, Diagnostic> {
        self.with_fetched_blobs(lookup, ids, &BTreeSet::new(), within, read)
    }

    /// As [`Self::with_blobs`], for a caller that knows that the cache lacks `uncached`.
    pub(super) fn with_fetched_blobs<T>(
        &self,
        lookup: &FetchContext,
        ids: &[&str],
        uncached: &BTreeSet<&str>,
        within: &[&Ref],
        read: impl FnOnce(&Blobs) -> T,
    ) -> Result<T, Diagnostic> {
        let mut missing: BTreeSet<&str> = ids.iter().copied().collect();
        let mut found = self.cached_blobs(lookup, &(&missing - uncached))?;
        missing.retain(|id| !found.contains_key(*id));
        if missing.is_empty() {
            return Ok(read(&found));
        }
        let missing = Vec::from_iter(missing);
        let mut store = locked(&self.store);
        store.fetch_blobs(lookup, &missing, within)?;
        for (id, content) in missing.iter().zip(store.read(lookup, &missing)?) {
            found.insert((*id).to_owned(), content);
        }
        drop(store);
        let save = || self.cache_blobs(lookup, &missing, &found);
        Ok(parallel::beside(Some(save), || read(&found)))
    }

    /// Those of `ids` that the cache has.
    fn cached_blobs(
        &self,
        lookup: &FetchContext,
        ids: &BTreeSet<&str>,
    ) -> Result<Blobs, Diagnostic> {
        let mut found = Blobs::new();
        let mut bytes = 0;
        for &id in ids {
            if found.contains_key(id) {
                continue;
            }
            let read = match lookup.cache.get(BLOB, id) {
                Some(content) => vec![(id.to_owned(), content)],
                None => self.bundle_with(lookup, id),
            };
            for (id, content) in read {
                if ids.contains(id.as_str()) {
                    bytes += content.len() as u64;
                    found.insert(id, content);
                }
            }
            check_batch(bytes)?;
        }
        Ok(found)
    }

    /// Every blob of the bundle that holds `id`, or nothing.
    fn bundle_with(&self, lookup: &FetchContext, id: &str) -> Vec<(String, Vec<u8>)> {
        self.with_bundles(lookup, |index| {
            let Some(key) = index.keys.get(id).cloned() else {
                return Vec::new();
            };
            let bundle = lookup.cache.get(BUNDLE, &key);
            match bundle.and_then(|bundle| objects::read_batch(&mut &bundle[..]).ok()) {
                Some(contents) => index.ids[&key].iter().cloned().zip(contents).collect(),
                None => {
                    index.remove(&key);
                    Vec::new()
                }
            }
        })
    }

    fn cache_blobs(&self, lookup: &FetchContext, ids: &[&str], blobs: &Blobs) {
        if ids.len() < LEAST_TO_BUNDLE {
            for id in ids {
                lookup.cache.put(BLOB, id, &blobs[*id]);
            }
            return;
        }
        self.with_bundles(lookup, |index| {
            let mut rest = ids.iter().peekable();
            while rest.peek().is_some() {
                let mut bundle = Vec::new();
                let mut members = Vec::new();
                while let Some(id) = rest.next_if(|_| bundle.len() < BUNDLE_BYTES) {
                    objects::add_to_batch(&mut bundle, &blobs[*id]);
                    members.push((*id).to_owned());
                }
                let key = cache::digest(members.join(" "));
                lookup.cache.put(BUNDLE, &key, &bundle);
                index.add(key, members);
            }
            lookup.cache.put_json(BUNDLE_INDEX, &self.name, &index.ids);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recent_blobs_stay_within_their_limit() {
        let mut recent = RecentBlobs::default();
        let mut add = |id: &str, bytes| {
            recent.add(&Blobs::from([(id.to_owned(), vec![0; bytes])]));
            ["a", "b", "c", "d"].map(|id| recent.get(&[id]).is_some())
        };
        assert_eq!(add("a", RECENT_BYTES / 2), [true, false, false, false]);
        assert_eq!(add("b", 1), [true, true, false, false]);
        assert_eq!(add("c", RECENT_BYTES), [true, true, false, false]);
        assert_eq!(add("d", RECENT_BYTES / 2), [false, false, false, true]);
    }
}
