//! What a git host is asked for the versions that a registry locates there.

use tracks_acceptance::Outcome;
use tracks_acceptance::registry::Registry;

use super::rendezvous::Rendezvous;
use super::*;

/// A call of version 1.0.0 on track 1, which the registry locates at `reference` of `source`.
fn calling(registry: &Registry, source: &str, reference: &str) -> Sandbox {
    registry.publish("acme/db/juju", "1.0.0", format!("{source}?ref={reference}"));
    let arguments = "version = \"1.0.0\"\n  channel = \"1/stable\"";
    let mut sandbox = Sandbox::default();
    registry.serve(&mut sandbox);
    sandbox.write(
        "main.tf",
        call("db", &registry.source("acme/db/juju"), arguments),
    );
    sandbox
}

#[test]
fn a_commit_is_fetched_while_the_refs_are_listed() {
    let rendezvous = Rendezvous::default();
    let at_host = rendezvous.clone();
    let host = Server::new(move |request| {
        for command in ["ls-refs", "fetch"] {
            if body_has(request, &format!("command={command}")) {
                at_host.arrive(command);
            }
        }
        git_host::answer(request)
    });
    let (registry, repository) = (Registry::new(), two_tracks());
    let sandbox = calling(
        &registry,
        &source(&host, &repository),
        &repository.commit("v1.0.0"),
    );
    rendezvous.expect(&["ls-refs", "fetch"]);
    sandbox.tracks(&["check", "--strict"]).ok();
    assert!(rendezvous.all_have_met());
    assert_eq!(host.requests().len(), 6);
}

#[test]
fn an_id_that_is_not_a_whole_commit_id_leads_to_its_commit() {
    let host = Server::new(git_host::answer);
    let repository = Repository::new([Release::module("v1.0.0", validating("1")).annotated()]);
    let tag_object = repository.git(&["rev-parse", "v1.0.0"]);

    let elsewhere = Sandbox::default();
    let sha256 = elsewhere.path("sha256");
    let convert = r#"git init --quiet --bare --object-format=sha256 "$1" &&
        git -C "$0" fast-export --all | git -C "$1" fast-import --quiet &&
        git -C "$1" rev-parse 'v1.0.0^{commit}'"#;
    let mut shell = elsewhere.command("sh");
    shell
        .args(["-c", convert])
        .args([repository.path(), &sha256]);
    let long_id = Outcome::of(&mut shell).ok().stdout;

    for (path, id, commit) in [
        (
            repository.path(),
            tag_object.trim(),
            &*repository.commit("v1.0.0"),
        ),
        (&sha256, &long_id[..40], long_id.trim()),
    ] {
        let registry = Registry::new();
        let sandbox = calling(
            &registry,
            &git_host::source(&host.url(), path, "terraform"),
            id,
        );
        sandbox.tracks(&["check", "--strict"]).ok();
        let module = registry.source("acme/db/juju");
        let resolved = sandbox.tracks(&["resolve", &module, "1/stable", "--json"]);
        assert_eq!(resolved.ok().json()["release"]["commit"], commit, "{id}");
    }
}

#[test]
fn a_commit_that_the_host_lacks_is_named() {
    let (host, registry) = (Server::new(git_host::answer), Registry::new());
    let (repository, missing) = (two_tracks(), "1".repeat(40));
    calling(&registry, &source(&host, &repository), &missing)
        .tracks(&["check"])
        .exits(1)
        .says("has no tag, branch or commit");
}

#[test]
fn the_newest_of_an_old_major_comes_with_the_same_fetches() {
    let (host, registry) = (Server::new(git_host::answer), Registry::new());
    let versions = ["1.0.0", "1.1.0", "1.2.0", "2.0.0"];
    let release = |version| Release::module(&format!("v{version}"), format!("# {version}\n"));
    let repository = Repository::new(versions.map(release));
    for version in versions {
        let commit = repository.commit(&format!("v{version}"));
        let location = format!("{}?ref={commit}", source(&host, &repository));
        registry.publish("acme/db/juju", version, location);
    }
    let mut sandbox = Sandbox::default();
    registry.serve(&mut sandbox);
    let main = call(
        "db",
        &registry.source("acme/db/juju"),
        "version = \"1.0.0\"",
    );
    let found = sandbox
        .write("main.tf", main)
        .tracks(&["outdated", "--json"])
        .ok()
        .json();
    assert_eq!(found["modules"][0]["wanted"], "1.2.0");
    assert_eq!(host.requests().len(), 6);
}

#[test]
fn two_directories_of_a_registry_module_share_their_fetches() {
    let (host, registry) = (Server::new(git_host::answer), Registry::new());
    let release = Release::new("v1.0.0")
        .file("a/main.tf", validating("1"))
        .file("b/main.tf", validating("2"));
    let repository = Repository::new([release]);
    let location = format!("git::{}{}", host.url(), repository.path().display());
    registry.publish("acme/db/juju", "1.0.0", format!("{location}?ref=v1.0.0"));
    let calls = [("a", 1), ("b", 2)].map(|(directory, track)| {
        let source = format!("{}//{directory}", registry.source("acme/db/juju"));
        call(directory, &source, &format!("channel = \"{track}/stable\""))
    });
    let mut sandbox = Sandbox::default();
    registry.serve(&mut sandbox);
    sandbox.write("main.tf", calls.concat());
    sandbox.tracks(&["check"]).ok();
    assert_eq!(host.requests().len(), 6);
}

#[test]
fn an_exact_version_is_located_while_the_versions_are_listed() {
    let (host, registry) = (Server::new(git_host::answer), Registry::new());
    let (repository, rendezvous) = (two_tracks(), Rendezvous::default());
    let sandbox = calling(&registry, &source(&host, &repository), "v1.0.0");
    rendezvous.expect(&["versions", "download"]);
    let at_registry = rendezvous.clone();
    registry.intercept(move |request| {
        if request.path.contains("acme/db/juju") {
            at_registry.arrive(request.path.rsplit('/').next()?);
        }
        None
    });
    sandbox.tracks(&["check", "--strict"]).ok();
    assert!(rendezvous.all_have_met());
}

/// Checks `repository` as a registry's module at its root, cold and then offline, and counts the requests to its host.
fn requests_for_root_module(repository: &Repository) -> usize {
    let (host, registry) = (Server::new(git_host::answer), Registry::new());
    let source = format!("git::{}{}", host.url(), repository.path().display());
    let sandbox = calling(&registry, &source, &repository.commit("v1.0.0"));
    sandbox.tracks(&["check", "--strict"]).ok();
    sandbox.tracks(&["check", "--strict", "--offline"]).ok();
    host.requests().len()
}

#[test]
fn a_repository_that_is_one_module_comes_in_one_fetch() {
    let release = Release::new("v1.0.0")
        .file("main.tf", validating("1") + &call("child", "./child", ""))
        .file("child/main.tf", "# A child.\n");
    assert_eq!(requests_for_root_module(&Repository::new([release])), 4);
}

#[test]
fn a_large_file_is_fetched_only_if_it_is_read() {
    let comments = "# A line of a long file.\n".repeat(20_000);
    for (name, requests) in [("notes.txt", 4), ("notes.tf", 6)] {
        let release = Release::new("v1.0.0")
            .file("main.tf", validating("1"))
            .file(name, comments.clone());
        let repository = Repository::new([release]);
        assert_eq!(requests_for_root_module(&repository), requests, "{name}");
    }
}

#[test]
fn a_host_that_refuses_a_limit_on_size_is_asked_for_the_files_by_their_ids() {
    let repository = Repository::new([Release::new("v1.0.0").file("main.tf", validating("1"))]);
    repository.git(&["config", "uploadpackfilter.blob:limit.allow", "false"]);
    assert_eq!(requests_for_root_module(&repository), 8);
}
