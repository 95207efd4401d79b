//! Runs a check: opens every module that `init` would install, and then applies the rules.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use tracks_domain::config::{
    Extent, ModuleCall, ModuleFiles, ModuleLoader, RemoteModules, local_children, read_for_cli,
};
use tracks_domain::{Diagnostic, Rule};

use crate::callable::{Breaks, judge};
use crate::calls::{CallKey, ChannelArgument, ChannelUse, Gathered, RemoteModuleCall, gather};
use crate::installation::{InstallKey, Installation, Resolutions};
use crate::lock::advice::ignored_locks;
use crate::lock::{DirectoryLock, is_lock_file};
use crate::remotes::parallel_by_remote;
use crate::sink::Sink;
use crate::{CheckScope, Configuration, Remotes, Report, resources, rules};

/// The files that each remote call installs. `None` for a call whose fault the rules will report.
#[derive(Default)]
struct OpenedModules(RefCell<HashMap<CallKey, Option<Opened>>>);

type Opened = Result<Arc<dyn ModuleFiles>, Diagnostic>;

impl RemoteModules for OpenedModules {
    fn open(&self, call: &ModuleCall) -> Option<Opened> {
        let key = CallKey::of(call)?;
        self.0.borrow().get(&key)?.clone()
    }
}

/// Checks every root of `configuration`. The error is for a fault in the arguments, and not in the files.
pub fn check(configuration: &Configuration, remotes: &dyn Remotes) -> Result<Report, Diagnostic> {
    let mut named_variables = None;
    let readings = read_for_cli(
        configuration.cli,
        is_lock_file,
        |loader| match named_variables
            .get_or_insert_with(|| configuration.check_named_variables(loader))
        {
            Ok(()) => check_reading(configuration, loader, remotes),
            Err(_) => Report::default(),
        },
    );
    named_variables.transpose()?;
    let mut report = Report::merge(readings);
    let mut sink = Sink::new(configuration).softening_units();
    let kept = sink.filter(report.diagnostics);
    report.diagnostics = sink.add_unused_ignores(kept, &report.files_with_ignores);
    report.silenced = sink.silenced;
    report
        .modules
        .sort_by(|a, b| (&a.span.file, a.span.line).cmp(&(&b.span.file, b.span.line)));
    Ok(report)
}

/// Checks the files that one CLI would load.
fn check_reading(
    configuration: &Configuration,
    loader: &ModuleLoader,
    remotes: &dyn Remotes,
) -> Report {
    let opened = Rc::new(OpenedModules::default());
    let mut gathered = open_all_modules(configuration, loader, remotes, &opened);
    for call in &mut gathered.calls {
        call.breaks = installed_breaks(call, loader, &opened);
    }
    let mut report = apply_rules(gathered, remotes);
    if configuration.scope == CheckScope::All {
        let mut all_rules = rules::resource_rules(remotes);
        resources::collect(
            configuration,
            loader,
            &(opened as Rc<dyn RemoteModules>),
            &mut all_rules,
        );
        for rules in all_rules {
            rules.finish(remotes, &mut report);
        }
    }
    report
}

/// Hands the resources of the whole configuration to `rules`, and applies no other rule.
pub(crate) fn check_resources(
    configuration: &Configuration,
    loader: &ModuleLoader,
    remotes: &dyn Remotes,
    rules: Box<dyn resources::ResourceRules + '_>,
) -> Report {
    let opened = Rc::new(OpenedModules::default());
    open_all_modules(configuration, loader, remotes, &opened);
    let mut rules = [rules];
    resources::collect(
        configuration,
        loader,
        &(opened as Rc<dyn RemoteModules>),
        &mut rules,
    );
    let [rules] = rules;
    let mut report = Report::default();
    rules.finish(remotes, &mut report);
    report
}

/// Corrects the channels of `calls`, which were gathered with no remote module open, that turn out to be no charm's.
///
/// Only a module's own files show that, so the modules are opened if any channel is not valid.
pub(crate) fn forget_other_channels(
    calls: &mut [RemoteModuleCall],
    configuration: &Configuration,
    loader: &ModuleLoader,
    remotes: &dyn Remotes,
) {
    let is_invalid = |usage: &ChannelUse| matches!(&usage.argument, ChannelArgument::Unusable(why) if why.rule == Rule::INVALID_CHANNEL);
    if !calls.iter().flat_map(|call| &call.uses).any(is_invalid) {
        return;
    }
    let opened = open_all_modules(configuration, loader, remotes, &Rc::default());
    let mut without_channel = HashSet::new();
    for call in &opened.calls {
        for usage in call
            .uses
            .iter()
            .filter(|usage| matches!(usage.argument, ChannelArgument::Absent))
        {
            without_channel.insert((&call.directory, &usage.path.address, &usage.variable));
        }
    }
    for call in calls {
        for usage in call.uses.iter_mut().filter(|usage| is_invalid(usage)) {
            if without_channel.contains(&(&call.directory, &usage.path.address, &usage.variable)) {
                usage.argument = ChannelArgument::Absent;
            }
        }
    }
}

/// Compares a call with the release that it installs, whose files the walk has parsed already.
fn installed_breaks(
    call: &RemoteModuleCall,
    loader: &ModuleLoader,
    opened: &Rc<OpenedModules>,
) -> Option<Breaks> {
    let key = call.keys.iter().next()?;
    let files = opened.0.borrow().get(key)?.clone()?.ok()?;
    let modules: Rc<dyn RemoteModules> = opened.clone();
    Some(
        judge(&call.usage, &files, loader, &modules, &[])
            .ok()?
            .breaks,
    )
}

/// Walks the configuration until no call is left whose module has not been opened.
///
/// Each round reaches one more level of remote modules, and fetches all of that level at the same time.
fn open_all_modules(
    configuration: &Configuration,
    loader: &ModuleLoader,
    remotes: &dyn Remotes,
    opened: &Rc<OpenedModules>,
) -> Gathered {
    loop {
        let gathered = gather(configuration, loader, opened.clone());
        let is_new = |call: &&RemoteModuleCall| {
            call.keys
                .iter()
                .any(|key| !opened.0.borrow().contains_key(key))
        };
        let new: Vec<&RemoteModuleCall> = gathered.calls.iter().filter(is_new).collect();
        if new.is_empty() {
            return gathered;
        }
        let mut alike: HashMap<InstallKey, Vec<&RemoteModuleCall>> = HashMap::new();
        for call in new {
            alike.entry(InstallKey::of(call)).or_default().push(call);
        }
        let groups: Vec<Vec<&RemoteModuleCall>> = alike.into_values().collect();
        let firsts: Vec<&RemoteModuleCall> = groups.iter().map(|calls| calls[0]).collect();
        let dialect = loader.dialect();
        let files = parallel_by_remote(remotes, &firsts, Extent::Nested, |call| {
            let files = Installation::of(call, remotes).ok()?.files()?;
            // Parsed here, on one of several threads, the module and its children are ready for the next walk.
            if let Ok(files) = &files {
                let loader = ModuleLoader::new(dialect);
                if let Ok(Some(loaded)) = loader.load(&**files) {
                    for child in local_children(&loaded.module).flat_map(|path| files.child(&path))
                    {
                        loader.load(&*child).ok();
                    }
                }
            }
            Some(files)
        });
        for (calls, files) in groups.into_iter().zip(files) {
            for key in calls.into_iter().flat_map(|call| &call.keys) {
                opened.0.borrow_mut().insert(key.clone(), files.clone());
            }
        }
    }
}

fn apply_rules(gathered: Gathered, remotes: &dyn Remotes) -> Report {
    let mut report = Report::default();
    let calls: Vec<&RemoteModuleCall> = gathered.calls.iter().collect();
    let resolutions = Resolutions::default();
    let check = |call: &RemoteModuleCall| rules::check_call(call, &resolutions, remotes);
    for of_call in parallel_by_remote(remotes, &calls, Extent::Package, check) {
        for row in &of_call.modules {
            log::info!(
                "{} at {}:{}: {}",
                row.address,
                row.span.file,
                row.span.line,
                row.verdict
            );
        }
        report.diagnostics.extend(of_call.diagnostics);
        report.modules.extend(of_call.modules);
    }
    report.files_with_ignores = gathered.files_with_ignores;
    report.diagnostics.extend(gathered.diagnostics);
    let mut locks: Vec<&DirectoryLock> = gathered.locks.values().collect();
    locks.retain(|lock| lock.is_own && !lock.entries.is_empty());
    report.diagnostics.extend(ignored_locks(&locks, remotes));
    report.diagnostics.extend(
        gathered
            .locks
            .into_values()
            .flat_map(|lock| lock.orphans.into_values()),
    );
    report
}
