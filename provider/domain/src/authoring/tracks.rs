//! Compares the tracks that two snapshots of a module accept.

use std::collections::BTreeSet;

use tracks_hcl::Expr;

use super::ModuleSnapshot;
use super::diff::{Bump, Comparison};
use crate::release::ReleaseOptions;
use crate::text;

fn conditions<'a>(snapshot: &'a ModuleSnapshot, options: &ReleaseOptions) -> Vec<&'a Expr> {
    let variable = snapshot.module.variables.get(options.channel_argument());
    let validations = variable
        .into_iter()
        .flat_map(|variable| &variable.validations);
    validations
        .map(|validation| &validation.condition)
        .collect()
}

impl Comparison<'_> {
    pub(super) fn tracks(&mut self, options: &ReleaseOptions) {
        let (Some(old), Some(new)) = (&self.from.channel, &self.to.channel) else {
            return;
        };
        let named: BTreeSet<&String> = [self.from, self.to]
            .into_iter()
            .flat_map(|side| {
                side.support
                    .accepted
                    .iter()
                    .chain(&side.support.default_track)
            })
            .collect();
        let mut bump = Bump::None;
        for track in &named {
            match (old.accepts_track(track), new.accepts_track(track)) {
                (Ok(true), Ok(false)) => {
                    self.add(
                        Bump::Major,
                        "track",
                        track,
                        "is no longer accepted",
                        "The plan fails for callers on that track.",
                    );
                    bump = Bump::Major;
                }
                (Ok(false), Ok(true)) => {
                    self.add(Bump::Minor, "track", track, "is now accepted", "");
                    bump = bump.max(Bump::Minor);
                }
                _ => {}
            }
        }

        // A validation may accept tracks that it does not name. The probes stand for those.
        let probes: BTreeSet<String> = old
            .probe_tracks()
            .into_iter()
            .chain(new.probe_tracks())
            .collect();
        let conditions_changed = conditions(self.from, options) != conditions(self.to, options);
        let mut accepts_fewer = false;
        let mut accepts_more = false;
        let mut unknown_reason = None;
        for track in &probes {
            match (old.accepts_track(track), new.accepts_track(track)) {
                (Ok(before), Ok(after)) => {
                    accepts_fewer |= before && !after;
                    accepts_more |= !before && after;
                }
                (Err(_), Err(_)) if !conditions_changed => {}
                (_, Err(reason)) | (Err(reason), _) => unknown_reason = Some(reason),
            }
        }
        let variable = &options.channel_variable;
        if accepts_fewer && bump < Bump::Major {
            let accepted = &*self.to.support.accepted;
            let what = if accepted.is_empty() {
                "accepts fewer tracks".to_owned()
            } else {
                format!(
                    "now accepts only track {}",
                    text::quoted_list(accepted, "and")
                )
            };
            self.add(
                Bump::Major,
                "variable",
                variable,
                what,
                "The plan fails for callers on the other tracks.",
            );
            bump = Bump::Major;
        } else if accepts_more && bump == Bump::None {
            self.add(Bump::Minor, "variable", variable, "accepts more tracks", "");
            bump = Bump::Minor;
        }
        if let Some(reason) = unknown_reason {
            self.doubts.insert(format!(
                "the channel's validation changed and cannot be evaluated, as {reason}"
            ));
        }
        if bump != Bump::None
            && let Some(span) = self.to.channel_span(options)
        {
            self.explained.insert(span.file.to_string());
        }
    }
}
