//! Remembers the last few results of trying tracks on a variable. Most releases of a module leave its channel variable as
//! it was, and to try the tracks takes longer than to parse the module.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::validation::Declaration;
use super::{ChannelSupport, ValidatedVariable};
use crate::channel::Channel;

const REMEMBERED: usize = 16;

struct Trial {
    declaration: Declaration,
    channel: Option<Channel>,
    support: ChannelSupport,
}

/// The most recent first.
static RECENT: Mutex<VecDeque<Trial>> = Mutex::new(VecDeque::new());

fn recent() -> MutexGuard<'static, VecDeque<Trial>> {
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As [`ChannelSupport::of`].
pub(super) fn support_of(
    variable: &ValidatedVariable,
    channel: Option<&Channel>,
) -> ChannelSupport {
    let Some(declaration) = variable.deciding_declaration() else {
        return ChannelSupport::of(variable, channel);
    };
    let is_same =
        |known: &&Trial| known.channel.as_ref() == channel && known.declaration == declaration;
    if let Some(known) = recent().iter().find(is_same) {
        let span = variable.span();
        return ChannelSupport {
            file: Some(span.file.to_string()),
            line: span.line,
            ..known.support.clone()
        };
    }
    let support = ChannelSupport::of(variable, channel);
    let mut recent = recent();
    recent.push_front(Trial {
        declaration,
        channel: channel.cloned(),
        support: support.clone(),
    });
    recent.truncate(REMEMBERED);
    support
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tracks_hcl::Dialect;

    use super::*;
    use crate::config::{MemoryFiles, ModuleFiles, ModuleLoader};

    fn module(before: &str, arguments: &str, condition: &str, message: &str) -> String {
        format!(
            "{before}\nvariable \"channel\" {{\n {arguments}\n validation {{\n condition = {condition}\n \
             error_message = \"{message}\"\n }}\n}}\n"
        )
    }

    #[test]
    fn a_remembered_result_is_that_of_a_fresh_trial() {
        let own = r#"!startswith(var.channel, "dev/")"#;
        let mut modules = Vec::new();
        for track in ["1", "2"] {
            let local = format!("locals {{ track = \"{track}/\" }}");
            let condition = format!("startswith(var.channel, \"{track}/\")");
            let other =
                format!("validation {{\n condition = {condition}\n error_message = \"No.\"\n}}");
            for text in [
                module("", "", &condition, "No."),
                module("\n\n", "", &condition, "No."),
                module("", "", &condition, "Not ${var.channel}."),
                module("", "sensitive = true", &condition, "Not ${var.channel}."),
                module("", &format!("default = \"{track}/edge\""), own, "No."),
                module(&local, "", "startswith(var.channel, local.track)", "No."),
                module(&local, "", own, "Use ${local.track}."),
                module("", "", r#"startswith(var.channel, file("track"))"#, "No."),
                module(
                    &format!("variable \"other\" {{\n{other}\n}}"),
                    "",
                    own,
                    "No.",
                ),
                module(
                    "module \"child\" {\n source = \"./child\"\n channel = var.channel\n}",
                    "",
                    own,
                    "No.",
                ),
                module("", "", own, "No."),
            ] {
                modules.push(MemoryFiles::new([
                    ("main.tf", text),
                    ("track", format!("{track}/")),
                    ("child/main.tf", module("", "", &condition, "Child.")),
                ]));
            }
        }
        let modules = modules
            .into_iter()
            .map(|files| Arc::new(files) as Arc<dyn ModuleFiles>);
        let modules = Vec::from_iter(modules);
        let find = |files| {
            let loader = ModuleLoader::new(Dialect::Terraform);
            ValidatedVariable::find(&loader, files, "channel")
                .unwrap()
                .unwrap()
        };
        let channels = ["1/stable", "dev/edge", ""].map(|text| Channel::parse(text).ok());
        for first in &modules {
            for second in &modules {
                for channel in &channels {
                    support_of(&find(first), channel.as_ref());
                    assert_eq!(
                        support_of(&find(second), channel.as_ref()),
                        ChannelSupport::of(&find(second), channel.as_ref()),
                    );
                }
            }
        }
        assert!(
            find(&modules[0]).deciding_declaration() == find(&modules[1]).deciding_declaration()
        );
        assert!(find(&modules[0]).deciding_declaration().is_some());
    }
}
