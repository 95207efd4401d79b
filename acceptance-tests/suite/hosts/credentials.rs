//! Whatever lets `init` in without a prompt lets the provider in too.

use tracks_acceptance::each_cli;

use super::*;

const ASK: &str = "case \"$1\" in Username*) echo ci ;; *) echo s3cret ;; esac";
const HELPER: &str =
    "[credential]\nhelper = \"!f() { echo username=ci; echo password=s3cret; }; f\"\n";

fn private_host() -> Server {
    Server::new(|request| match request.header("authorization") {
        Some("Basic Y2k6czNjcmV0") => git_host::answer(request),
        _ => Response::status(401).header("WWW-Authenticate", "Basic realm=\"git\""),
    })
}

fn include_helper_if(sandbox: &Sandbox, condition: &str) {
    let path = sandbox.outside("helper.gitconfig");
    std::fs::write(&path, HELPER).unwrap();
    sandbox.git_config(&format!(
        "[includeIf \"{condition}\"]\npath = {}\n",
        path.display()
    ));
}

#[test]
fn every_login_that_init_takes_is_taken() {
    let (server, repository) = (private_host(), two_tracks());
    let source = source(&server, &repository);
    let main = format!(
        "module \"app\" {{\n  source = \"{source}?ref=v1.0.0\"\n  channel = \"1/stable\"\n}}\ndata \"tracks_audit\" \"all\" {{}}\n"
    );
    for login in [
        "GIT_ASKPASS",
        "SSH_ASKPASS",
        "core.askPass",
        "gitdir",
        "hasconfig",
    ] {
        each_cli(|sandbox| {
            sandbox.stand_in("ask", ASK).write("main.tf", &main);
            match login {
                "core.askPass" => sandbox.git_config("[core]\naskPass = ask\n"),
                "gitdir" => include_helper_if(
                    sandbox,
                    &format!("gitdir:{}/", sandbox.outside("work").display()),
                ),
                "hasconfig" => include_helper_if(
                    sandbox,
                    &format!("hasconfig:remote.*.url:{}/**", server.url()),
                ),
                variable => drop(sandbox.env(variable, "ask")),
            }
            sandbox
                .tracks(&["check", "--strict"])
                .ok()
                .never_says("s3cret");
            sandbox.tracks(&["cache", "clean"]).ok();
            sandbox.tf(&["init"]).ok();
            sandbox.plan(&main).ok();
        });
    }
}

#[test]
fn a_login_for_one_folder_follows_the_module_that_is_checked() {
    let (server, repository) = (private_host(), two_tracks());
    let sandbox = Sandbox::default();
    let source = source(&server, &repository);
    for folder in ["office", "home"] {
        let main = format!(
            "module \"app\" {{\n  source = \"{source}?ref=v2.0.0\"\n  channel = \"2/stable\"\n}}\n"
        );
        sandbox.write(&format!("{folder}/main.tf"), main);
    }
    include_helper_if(
        &sandbox,
        &format!("gitdir:{}/", sandbox.path("office").display()),
    );
    sandbox.tracks(&["check", "office"]).ok();
    sandbox
        .tracks(&["check", "home"])
        .exits(2)
        .says("refused access");
}

#[test]
fn a_program_that_waits_for_a_person_is_ended() {
    let (server, repository) = (private_host(), two_tracks());
    let mut sandbox = Sandbox::default();
    let resolve = ["resolve", &source(&server, &repository), "--timeout", "1s"];
    sandbox
        .stand_in("ask", "sleep 600")
        .env("GIT_ASKPASS", "ask");
    sandbox.tracks(&resolve).exits(2).says("The limit of 1s");
}

#[test]
fn no_program_that_git_starts_can_reach_the_terminal() {
    let (server, repository) = (private_host(), two_tracks());
    let mut sandbox = Sandbox::default();
    sandbox
        .stand_in(
            "ask",
            &format!("echo 'Type here:' >/dev/tty\ntouch asked\n{ASK}"),
        )
        .env("GIT_ASKPASS", "ask");
    let shown = sandbox.tracks_on_terminal(&["resolve", &source(&server, &repository)]);
    assert!(sandbox.path("asked").exists());
    assert!(!shown.contains("Type here:"), "{shown}");
}
