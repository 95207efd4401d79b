//! A working directory with a home, a cache and a CLI configuration of its own.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Cli, Outcome, clis, provider};

const REQUIRED_PROVIDERS: &str = "terraform {\n  required_providers {\n    tracks = { source = \"terraform.local/local/tracks\" }\n  }\n}\n";

/// Runs `test` once for each CLI, in a new sandbox.
pub fn each_cli(mut test: impl FnMut(&mut Sandbox)) {
    for cli in clis() {
        test(&mut Sandbox::with(cli));
    }
}

pub struct Sandbox {
    root: TempDir,
    cli: Option<Cli>,
    environment: Vec<(OsString, Option<OsString>)>,
}

/// Where a service is until a test serves it, so that no test can reach the real one.
const CLOSED_PORT: &str = "http://127.0.0.1:9";

impl Default for Sandbox {
    /// For the provider's own command line.
    fn default() -> Self {
        let mut sandbox = Self {
            root: tempfile::tempdir().unwrap(),
            cli: None,
            environment: Vec::new(),
        };
        for folder in ["home", "work", "tmp"] {
            fs::create_dir(sandbox.outside(folder)).unwrap();
        }
        sandbox.git_config("[user]\nname = Tests\nemail = tests@example.invalid\n[uploadpack]\nallowFilter = true\n");
        sandbox.mirror("tracks", &provider());
        sandbox.cli_config("");
        for (name, path) in [
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("TRACKS_CACHE_DIR", "cache"),
            ("TF_CLI_CONFIG_FILE", "cli.tfrc"),
            // git 2.31 ignores this variable, and finds the file through HOME.
            ("GIT_CONFIG_GLOBAL", "home/.gitconfig"),
        ] {
            sandbox.env(name, sandbox.outside(path));
        }
        sandbox
            .env("PATH", env::var_os("PATH").unwrap())
            .env("CHECKPOINT_DISABLE", "1")
            .env("TRACKS_CHARMHUB_URL", CLOSED_PORT)
            .env("TRACKS_ENDOFLIFE_URL", CLOSED_PORT)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        sandbox
    }
}

impl Sandbox {
    /// For `cli`, with `required_providers` already written.
    pub fn with(cli: Cli) -> Self {
        let sandbox = Self {
            cli: Some(cli),
            ..Self::default()
        };
        sandbox.write("providers.tf", REQUIRED_PROVIDERS);
        sandbox
    }

    pub fn cli(&self) -> &Cli {
        self.cli.as_ref().expect("this sandbox has no CLI")
    }

    /// A path in the working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.outside("work").join(name)
    }

    /// A path beside the working directory, such as `home`, `cache`, `tmp` or `mirror`.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment
            .push((name.into(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.environment.push((name.into(), None));
        self
    }

    /// Offers `program` to the CLI as the provider `terraform.local/local/<name>`.
    pub fn mirror(&self, name: &str, program: &Path) {
        let platform = format!(
            "{}_{}",
            env::consts::OS.replace("macos", "darwin"),
            env::consts::ARCH
                .replace("x86_64", "amd64")
                .replace("aarch64", "arm64")
        );
        let package = self
            .outside(&format!("mirror/terraform.local/local/{name}/0.0.1"))
            .join(platform);
        fs::create_dir_all(&package).unwrap();
        let link = package.join(format!("terraform-provider-{name}_v0.0.1"));
        fs::remove_file(&link).ok();
        std::os::unix::fs::symlink(program, link).unwrap();
    }

    /// Has the CLI run a shell script in place of the provider.
    pub fn provider_script(&mut self, script: &str) {
        self.stand_in("provider", script);
        self.mirror("tracks", &self.outside("bin/provider"));
    }

    /// Sets the CLI configuration to `blocks`, beside the mirror that holds the provider.
    pub fn cli_config(&self, blocks: &str) {
        let installation = format!(
            "provider_installation {{\n  filesystem_mirror {{\n    path = {:?}\n  }}\n}}\n",
            self.outside("mirror")
        );
        fs::write(self.outside("cli.tfrc"), installation + blocks).unwrap();
    }

    /// Adds to git's global configuration.
    pub fn git_config(&self, sections: &str) {
        let path = self.outside("home/.gitconfig");
        fs::write(
            &path,
            fs::read_to_string(&path).unwrap_or_default() + sections,
        )
        .unwrap();
    }

    /// `program` in the working directory, with nothing of the caller's environment but `PATH`.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.outside("work")).env_clear();
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Runs the provider's command line.
    pub fn tracks(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(provider()).args(arguments))
    }

    /// As [`Sandbox::tracks`], after a line of shell such as `ulimit -f 1`.
    pub fn tracks_after(&self, shell: &str, arguments: &[&str]) -> Outcome {
        let script = format!("{shell} && exec \"$@\"");
        Outcome::of(
            self.command("sh")
                .args(["-c", &script, "sh"])
                .arg(provider())
                .args(arguments),
        )
    }

    /// As [`Sandbox::tracks`], killed past `mebibytes` of memory or a minute of processor time.
    pub fn tracks_capped(&self, mebibytes: u64, arguments: &[&str]) -> Outcome {
        self.tracks_after(
            &format!("ulimit -d {} && ulimit -t 60", mebibytes << 10),
            arguments,
        )
    }

    /// Runs the provider's command line on a terminal, and returns what that was sent. Standard output is dropped.
    pub fn tracks_on_terminal(&self, arguments: &[&str]) -> String {
        use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
        let screen =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
        let name = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
        let terminal = fs::File::options()
            .read(true)
            .write(true)
            .open(name)
            .unwrap();
        let mut child = self
            .command("setsid")
            .args(["--ctty", "--wait"])
            .arg(provider())
            .args(arguments)
            .stdin(terminal.try_clone().unwrap())
            .stdout(Stdio::null())
            .stderr(terminal)
            .spawn()
            .unwrap();
        let mut shown = Vec::new();
        // Linux reports the other end's closing as an error.
        fs::File::from(screen).read_to_end(&mut shown).ok();
        child.wait().unwrap();
        String::from_utf8_lossy(&shown).into_owned()
    }

    /// Puts a shell script first on `PATH` as `name`. Within it, `PATH` is the real one.
    pub fn stand_in(&mut self, name: &str, script: &str) -> &mut Self {
        let (folder, real) = (self.outside("bin"), env::var("PATH").unwrap());
        fs::create_dir_all(&folder).unwrap();
        // Written by another process: a file that a thread of this one holds open cannot be run.
        let text = format!("#!/bin/sh\nPATH='{real}'\n{script}\n");
        let write = ["-c", "printf %s \"$1\" >\"$0\" && chmod +x \"$0\""];
        Outcome::of(
            Command::new("sh")
                .args(write)
                .arg(folder.join(name))
                .arg(text),
        )
        .ok();
        self.env("PATH", format!("{}:{real}", folder.display()))
    }

    /// Every file below `folder`, which is beside the working directory.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let found = Command::new("find")
            .arg(self.outside(folder))
            .args(["-type", "f"])
            .output()
            .unwrap();
        String::from_utf8_lossy(&found.stdout)
            .lines()
            .map(PathBuf::from)
            .collect()
    }

    /// The sandbox's CLI, ready to run one subcommand.
    pub fn tf_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(&self.cli().path);
        command
            .args(arguments)
            .env("TF_CLI_ARGS", "-no-color")
            .env("TF_INPUT", "0");
        command
    }

    /// Runs the sandbox's CLI, after `init` if there has been none.
    pub fn tf(&self, arguments: &[&str]) -> Outcome {
        if arguments[0] != "init" && !self.path(".terraform").exists() {
            self.tf(&["init"]).ok();
        }
        Outcome::of(&mut self.tf_command(arguments))
    }

    /// Writes `main.tf` and validates it.
    pub fn validate(&self, main: &str) -> Outcome {
        self.write("main.tf", main).tf(&["validate"])
    }

    /// Writes `main.tf` and plans it. See [`Sandbox::planned`].
    pub fn plan(&self, main: &str) -> Outcome {
        self.write("main.tf", main).tf(&["plan", "-out=plan.bin"])
    }

    /// The outputs of the last plan, by name. One that is null or unknown is null.
    pub fn planned(&self) -> Value {
        let plan = self.tf(&["show", "-json", "plan.bin"]).ok().json();
        let outputs = plan["output_changes"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        outputs
            .into_iter()
            .map(|(name, change)| (name, change["after"].clone()))
            .collect()
    }

    /// Writes `main.tf` and applies it. If that succeeds, the next plan must be empty.
    pub fn apply(&self, main: &str) -> Outcome {
        let outcome = self.write("main.tf", main).tf(&["apply", "-auto-approve"]);
        if outcome.code == Some(0) {
            self.tf(&["plan", "-detailed-exitcode"]).ok();
        }
        outcome
    }

    /// The outputs in the state, by name.
    pub fn outputs(&self) -> Value {
        let state: Value = serde_json::from_str(&self.read("terraform.tfstate")).unwrap();
        state["outputs"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, output)| (name.clone(), output["value"].clone()))
            .collect()
    }
}
