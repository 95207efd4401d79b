//! What a cold run asks for the remote modules that another remote module calls.

use tracks_acceptance::registry::Registry;

use super::rendezvous::Rendezvous;
use super::*;

/// Publishes both tracks of `inner`, and returns a call of the older version.
fn publish(registry: &Registry, host: &Server, inner: &Repository) -> String {
    for version in ["1.0.0", "2.0.0"] {
        let location = format!("{}?ref=v{version}", source(host, inner));
        registry.publish("acme/db/juju", version, location);
    }
    let arguments = "version = \"1.0.0\"\n  channel = \"1/stable\"";
    call("db", &registry.source("acme/db/juju"), arguments)
}

#[test]
fn only_the_installed_version_of_a_nested_module_is_read() {
    let (host, registry, inner) = (Server::new(git_host::answer), Registry::new(), two_tracks());
    let nested = publish(&registry, &host, &inner);
    let outer = Repository::new([Release::module("v1.0.0", nested)]);
    let outer_source = format!("{}?ref=v1.0.0", source(&host, &outer));
    for command in ["check", "outdated"] {
        let mut sandbox = Sandbox::default();
        registry.serve(&mut sandbox);
        sandbox.write("main.tf", call("app", &outer_source, ""));
        sandbox
            .tracks(&["-v", command])
            .ok()
            .says("acme/db/juju 1.0.0")
            .never_says("acme/db/juju 2.0.0");
    }
}

#[test]
fn a_nested_remote_is_asked_while_the_children_of_its_caller_are_fetched() {
    let rendezvous = Rendezvous::default();
    let (inner_host, inner) = (rendezvous.git_host("inner"), two_tracks());
    let inner_source = format!("{}?ref=v1.0.0", source(&inner_host, &inner));
    let main = call("db", &inner_source, "channel = \"1/stable\"") + &call("child", "../child", "");
    let outer =
        Repository::new([Release::module("v1.0.0", main).file("child/main.tf", "# A child.\n")]);
    let child_blob = outer.git(&["rev-parse", "v1.0.0:child/main.tf"]);
    let at_host = rendezvous.clone();
    let host = Server::new(move |request| {
        if body_has(request, child_blob.trim()) {
            at_host.arrive("child");
        }
        git_host::answer(request)
    });
    let outer_source = format!("{}?ref=v1.0.0", source(&host, &outer));
    rendezvous.expect(&["inner", "child"]);
    Sandbox::default()
        .write("main.tf", call("app", &outer_source, ""))
        .tracks(&["check", "--strict"])
        .ok();
    assert!(rendezvous.all_have_met());
}
