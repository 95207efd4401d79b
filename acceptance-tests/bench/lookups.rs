//! Lookups in repositories on `file://`, where no network hides the provider's own cost.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use tracks_acceptance::module::validating;
use tracks_acceptance::{Outcome, Release, Repository, Sandbox, clis};

use crate::measure::{Row, mebibytes, medians, milliseconds};

const SHELL_LOOP: &str = r#"git clone --quiet "$0" clone && cd clone &&
for tag in $(git tag --sort=-creatordate); do
  if git show "$tag:terraform/variables.tf" | grep -q '"old/"'; then echo "$tag"; break; fi
done"#;

/// About as in real repositories.
fn repository(tags: usize) -> Repository {
    changing_every(20, tags)
}

/// The oldest tenth of the tags is for track `old`. Every commit changes the charm, and one in `period` the module.
/// Every other tag is annotated. The refs are packed, as on a server.
fn changing_every(period: usize, tags: usize) -> Repository {
    let repository = Repository::new((1..=tags).map(|number| {
        let variables: String = (0..20)
            .map(|index| {
                format!(
                    "variable \"setting_{index}\" {{\n  default = {}\n}}\n",
                    number / period
                )
            })
            .collect();
        let release = Release::new(&format!("rev{number}"))
            .file("src/charm.py", format!("REVISION = {number}\n").repeat(100))
            .file(
                "terraform/main.tf",
                "resource \"terraform_data\" \"app\" {\n  input = var.channel\n}\n",
            )
            .file(
                "terraform/variables.tf",
                validating(if number <= tags / 10 { "old" } else { "dev" }) + &variables,
            );
        if number % 2 == 0 {
            release.annotated()
        } else {
            release
        }
    }));
    repository.git(&["gc", "--quiet"]);
    repository
}

fn run_resolve(sandbox: &Sandbox, repository: &Repository, tags: usize) -> f64 {
    milliseconds(|| {
        sandbox
            .tracks(&["resolve", &repository.source(), "old/stable"])
            .ok()
            .says(&format!("rev{} fits", tags / 10))
    })
}

fn ls_remote(sandbox: &Sandbox, repository: &Repository) -> f64 {
    milliseconds(|| {
        Outcome::of(
            sandbox
                .command("git")
                .args(["ls-remote", &repository.url()]),
        )
        .ok()
    })
}

pub fn resolve() -> Vec<Row> {
    let cold = |repository: &Repository| {
        medians(21, || {
            let sandbox = Sandbox::default();
            let by_hand = || {
                Outcome::of(
                    sandbox
                        .command("sh")
                        .args(["-c", SHELL_LOOP, &repository.url()]),
                )
                .says("rev50")
            };
            [
                run_resolve(&sandbox, repository, 500),
                milliseconds(by_hand),
            ]
        })
    };
    let repository = repository(500);
    let sandbox = Sandbox::default();
    let warm = medians(51, || {
        [
            run_resolve(&sandbox, &repository, 500),
            ls_remote(&sandbox, &repository),
        ]
    });
    vec![
        Row::time(
            "Cold `resolve`, 500 tags",
            "the shell loop",
            cold(&repository),
            0.1,
        ),
        Row::time(
            "The same, with another module at every tag",
            "the shell loop",
            cold(&changing_every(1, 500)),
            0.1,
        ),
        Row::time("Warm `resolve`, 500 tags", "`git ls-remote`", warm, 2.0),
    ]
}

pub fn scale() -> Vec<Row> {
    let sizes = [10_000, 1_000].map(|tags| (repository(tags), tags));
    let cold = medians(5, || {
        sizes
            .each_ref()
            .map(|(repository, tags)| run_resolve(&Sandbox::default(), repository, *tags))
    });
    let sandbox = Sandbox::default();
    let warm = medians(11, || {
        sizes
            .each_ref()
            .map(|(repository, tags)| run_resolve(&sandbox, repository, *tags))
    });
    vec![
        Row::time("Cold `resolve`, 10,000 tags", "1,000 tags", cold, 12.0),
        Row::time("Warm `resolve`, 10,000 tags", "1,000 tags", warm, 12.0),
        Row::memory(
            "Provider's peak in a cold plan, 10,000 tags",
            "the budget",
            [peak_in_plan(&sizes[0].0), 100.0],
            1.0,
        ),
    ]
}

/// The provider is the parent of git, which is how its process is found.
fn peak_in_plan(repository: &Repository) -> f64 {
    let mut tf = Sandbox::with(clis().remove(0));
    tf.stand_in("git", "echo $PPID >provider\nexec git \"$@\"");
    let main = format!(
        "data \"tracks_module\" \"it\" {{\n source = \"{}\"\n channel = \"old/stable\"\n}}\n",
        repository.source()
    );
    tf.write("main.tf", main).tf(&["init"]).ok();
    let (mut plan, mut peak) = (
        tf.tf_command(&["plan"])
            .stdout(Stdio::null())
            .spawn()
            .unwrap(),
        None,
    );
    while plan.try_wait().unwrap().is_none() {
        peak = fs::read_to_string(tf.path("provider"))
            .ok()
            .and_then(|id| mebibytes(id.trim().parse::<u32>().ok()?.to_string().as_str(), "VmHWM"))
            .or(peak);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(plan.wait().unwrap().success());
    peak.unwrap()
}

pub fn check() -> Vec<Row> {
    let (repositories, sandbox) = (
        Vec::from_iter((0..20).map(|_| repository(200))),
        Sandbox::default(),
    );
    let call = |number: usize| {
        let (reference, track) = if (number / 20).is_multiple_of(2) {
            ("rev20", "old")
        } else {
            ("rev200", "dev")
        };
        let (source, risk) = (
            repositories[number % 20].at(reference),
            ["stable", "edge"][number / 100],
        );
        format!(
            "module \"m{number}\" {{\n  source  = \"{source}\"\n  channel = \"{track}/{risk}\"\n}}\n"
        )
    };
    sandbox.write("main.tf", (0..200).map(call).collect::<String>());
    let figures = medians(21, || {
        let ours = milliseconds(|| sandbox.tracks(&["check", "--strict"]).ok());
        [
            ours,
            repositories
                .iter()
                .map(|repository| ls_remote(&sandbox, repository))
                .sum(),
        ]
    });
    vec![Row::time(
        "Warm `check`, 200 calls over 20 repositories",
        "20 `git ls-remote` in a row",
        figures,
        2.0,
    )]
}
