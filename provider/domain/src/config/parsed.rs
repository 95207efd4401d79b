//! Remembers the modules that were parsed last. Many rules read one release, on several threads, and it is parsed once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tracks_hcl::{Dialect, File, Module, SyntaxError};

/// The most that is remembered. A syntax tree takes several times the bytes of its files.
const SOURCE_BYTES: usize = 8 << 20;
/// A smaller module is kept only if it is known to be read again, since to keep it takes about as long as to parse it.
const LEAST_BYTES: usize = 4 << 10;
const MODULES: usize = 256;

struct Parsed {
    files: Vec<File>,
    bytes: usize,
    module: Arc<Module>,
}

/// The most recent first.
static RECENT: Mutex<VecDeque<Parsed>> = Mutex::new(VecDeque::new());

fn recent() -> MutexGuard<'static, VecDeque<Parsed>> {
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As [`Module::parse`].
pub(super) fn parse_module(files: &[File], dialect: Dialect) -> Result<Arc<Module>, SyntaxError> {
    parse_and_keep(files, dialect, LEAST_BYTES)
}

/// As [`Module::parse`], for a module that will soon be loaded.
pub fn parse_ahead(files: &[File], dialect: Dialect) -> Result<Arc<Module>, SyntaxError> {
    parse_and_keep(files, dialect, 0)
}

fn parse_and_keep(
    files: &[File],
    dialect: Dialect,
    least_bytes: usize,
) -> Result<Arc<Module>, SyntaxError> {
    let loaded = dialect.select(files);
    let bytes: usize = loaded.iter().map(|file| file.content.len()).sum();
    let is_same =
        |known: &&Parsed| known.bytes == bytes && known.files.iter().eq(loaded.iter().copied());
    if let Some(known) = recent().iter().find(is_same) {
        return Ok(known.module.clone());
    }
    let module = Arc::new(Module::parse(files, dialect)?);
    if bytes < least_bytes {
        return Ok(module);
    }
    let parsed = Parsed {
        files: loaded.into_iter().cloned().collect(),
        bytes,
        module: module.clone(),
    };
    let mut recent = recent();
    recent.push_front(parsed);
    while recent.len() > MODULES
        || recent.iter().map(|known| known.bytes).sum::<usize>() > SOURCE_BYTES
    {
        recent.pop_back();
    }
    Ok(module)
}
