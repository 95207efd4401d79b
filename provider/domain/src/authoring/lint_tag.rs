//! Checks a tag's name against the module's channel variable, its `VERSION` file and the public registry.

use super::numbering::{prefix_names_track, without_v};
use super::{ModuleSnapshot, VERSION_FILE};
use crate::channel::Channel;
use crate::release::{
    ReleaseOptions, TagName, ValidatedVariable, ValidationOutcome, tracks_of_version,
};
use crate::text::{self, quote};
use crate::{Diagnostic, Rule};

/// Checks the channel variable against the track of `tag`, and against its own default.
pub(super) fn check_channel(
    snapshot: &ModuleSnapshot,
    tag: Option<&str>,
    options: &ReleaseOptions,
) -> Vec<Diagnostic> {
    let (Some(variable), Some(span)) = (&snapshot.channel, snapshot.channel_span(options)) else {
        return Vec::new();
    };
    let of_track = tag.and_then(|tag| check_track(snapshot, variable, tag, options));
    let found = of_track.into_iter().chain(check_default(variable));
    found
        .map(|diagnostic| diagnostic.with_span(span.clone()))
        .collect()
}

/// The ways to write the track that `tag` may name. Empty if it names none.
fn track_spellings(tag: &TagName, options: &ReleaseOptions) -> Vec<String> {
    match (&tag.label, tag.number.version()) {
        (Some(label), _) => vec![label.clone()],
        (None, Some(version)) if options.tags_name_track != Some(false) => {
            tracks_of_version(version)
        }
        _ => Vec::new(),
    }
}

fn check_track(
    snapshot: &ModuleSnapshot,
    variable: &ValidatedVariable,
    name: &str,
    options: &ReleaseOptions,
) -> Option<Diagnostic> {
    let tag = TagName::try_parse(name)?;
    let spellings = track_spellings(&tag, options);
    let track = quote(spellings.first()?);
    let verdicts: Vec<_> = spellings
        .iter()
        .map(|track| variable.accepts_track(track))
        .collect();
    let is_rejected = verdicts.iter().all(|verdict| *verdict == Ok(false));
    let accepted = &*snapshot.support.accepted;
    let only = if accepted.is_empty() {
        String::new()
    } else {
        format!(" and accepts only {}", text::quoted_list(accepted, "and"))
    };
    let variable_name = quote(&options.channel_variable);

    let names_track = tag.label.is_some()
        || options
            .tags_name_track
            .unwrap_or(prefix_names_track(&tag.prefix));
    if !names_track {
        // A tag with a "v", or a module with a VERSION file, uses plain SemVer, which names no track.
        let may_name_track =
            name.starts_with(|c: char| c.is_ascii_digit()) && snapshot.version.is_none();
        if !may_name_track || !is_rejected {
            return None;
        }
        let message = format!(
            "If {name} names track {track}, it is wrong: variable {variable_name} rejects that track{only}."
        );
        return Some(
            Diagnostic::new(Rule::TAG_TRACK_UNKNOWN, message)
                .with_help("Say which with --tags-name-track or --tags-name-track=false."),
        );
    }
    let otherwise = if tag.label.is_some() {
        ""
    } else {
        " If its numbers are no track, pass --tags-name-track=false."
    };
    if is_rejected {
        let message = format!(
            "{name} names track {track}, but the validation of variable {variable_name} rejects it{only}."
        );
        let help =
            format!("Change the validation before you tag, or choose another tag.{otherwise}");
        return Some(Diagnostic::new(Rule::TAG_TRACK_REJECTED, message).with_help(help));
    }
    if let Some(default) = variable
        .default()
        .and_then(|default| Channel::parse(&default).ok())
        && let Some(default_track) = &default.track
        && !spellings.contains(default_track)
        && !accepted.contains(default_track)
    {
        let message = format!(
            "{name} names track {track}, but variable {variable_name} defaults to {}, so a caller who leaves it out \
             gets another track.",
            quote(default.as_str())
        );
        let help = format!("Change the default, or remove it.{otherwise}");
        return Some(Diagnostic::new(Rule::DEFAULT_DIFFERS_FROM_TAG, message).with_help(help));
    }
    if verdicts.contains(&Ok(true)) {
        return None;
    }
    let reason = verdicts.into_iter().find_map(Result::err)?;
    let message =
        format!("The validation of variable {variable_name} cannot be evaluated: {reason}.");
    Some(
        Diagnostic::new(Rule::TAG_FIT_UNKNOWN, message)
            .with_help(format!("Try track {track} in a plan.")),
    )
}

fn check_default(variable: &ValidatedVariable) -> Option<Diagnostic> {
    let default = variable.default()?;
    if !matches!(variable.check(&default), ValidationOutcome::Fails(_)) {
        return None;
    }
    let message = format!(
        "The default {} fails the variable's own validation.",
        quote(&default)
    );
    Some(Diagnostic::new(Rule::DEFAULT_CHANNEL_REJECTED, message).with_help("Change one of them."))
}

pub(super) fn check_version_file(snapshot: &ModuleSnapshot, name: &str) -> Option<Diagnostic> {
    let file = snapshot.version.as_ref()?;
    let tagged = TagName::try_parse(name)?.number;
    let written = file.number()?;
    // A file above the module's directory may hold the version of something else.
    let is_own_file = file.path == snapshot.path(VERSION_FILE);
    if !is_own_file || tagged.version().is_none() || written == tagged {
        return None;
    }
    let message = format!("It holds {written}, and the tag is {name}.");
    let help = format!(
        "Write {} in it, or choose another tag.",
        without_v(tagged.as_str())
    );
    Some(
        Diagnostic::new(Rule::VERSION_FILE_DIFFERS_FROM_TAG, message)
            .with_help(help)
            .in_file(&file.path, 1),
    )
}

pub(super) fn check_semver(name: &str) -> Option<Diagnostic> {
    let error = semver::Version::parse(without_v(name)).err()?;
    let mut message = format!(
        "The public registry takes only tags of the form X.Y.Z or vX.Y.Z, and not {}.",
        quote(name)
    );
    let release = without_v(name).split(['-', '+']).next().unwrap_or_default();
    if semver::Version::parse(release).is_ok() {
        message += &format!(" Its suffix is not SemVer: {error}.");
    }
    let help = match TagName::try_parse(name) {
        Some(_) => "It works in a git source. To publish there too, add a tag such as \"v1.0.0\".",
        None => {
            "It is no version or revN either, so no release is picked by it. Use a tag such as \"v1.0.0\"."
        }
    };
    Some(Diagnostic::new(Rule::TAG_NOT_SEMVER, message).with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_strict_semver_passes() {
        for tag in [
            "1.0.0",
            "v1.0.0",
            "v1.0.0-0",
            "v1.0.0-rc.1",
            "v1.0.0-01a",
            "v1.0.0+001",
        ] {
            assert_eq!(check_semver(tag), None, "{tag}");
        }
        for tag in [
            "v1.0.0-01",
            "v1.0.0-rc.01",
            "v1.0.0-a~b",
            "v1.02.0",
            "v1.0",
            "1.2.3.4",
            "vv1.0.0",
        ] {
            assert!(check_semver(tag).is_some(), "{tag}");
        }
    }
}
