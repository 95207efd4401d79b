//! The handshake, the socket and mutual TLS.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tracks_acceptance::plugin::{HandshakeKind, Identity, Plugin};
use tracks_acceptance::{Sandbox, each_cli, provider};

use crate::faults::signal;

const PLAN: &str =
    r#"output "track" { value = provider::tracks::parse_channel("3.7/edge").track }"#;

#[test]
fn only_the_holder_of_the_clis_certificate_is_served() {
    for transport in ["unix", "tcp"] {
        let sandbox = Sandbox::default();
        let cli = Identity::default();
        let plugin = Plugin::start(
            sandbox
                .command(provider())
                .env("PLUGIN_TRANSPORT", transport),
            &cli,
        );
        assert_eq!(plugin.handshake[..3], ["1", "6", transport]);
        plugin.greet(None).unwrap_err();
        plugin.greet(Some(&Identity::default())).unwrap_err();
        plugin.greet(Some(&cli)).unwrap();
        assert_eq!(
            plugin.handshake[3].starts_with("127.0.0.1:"),
            transport == "tcp"
        );
    }
}

#[test]
fn the_first_hello_of_a_cli_is_accepted() {
    let (sandbox, cli) = (Sandbox::default(), Identity::default());
    let plugin = Plugin::start(&mut sandbox.command(provider()), &cli);
    let kind = plugin.greet(Some(&cli)).unwrap();
    assert_eq!(kind, HandshakeKind::Full);
}

#[test]
fn the_socket_is_private_outlives_ctrl_c_and_goes_with_the_provider() {
    let sandbox = Sandbox::default();
    let cli = Identity::default();
    let mut plugin = Plugin::start(&mut sandbox.command(provider()), &cli);
    let folder = Path::new(&plugin.handshake[3]).parent().unwrap().to_owned();
    assert_eq!(
        fs::metadata(&folder).unwrap().permissions().mode() & 0o777,
        0o700
    );
    signal("INT", plugin.process.id().into());
    plugin.greet(Some(&cli)).unwrap();
    signal("TERM", plugin.process.id().into());
    assert!(plugin.process.wait().unwrap().success());
    assert!(!folder.exists());
}

/// Plans, and returns the handshake lines.
fn handshakes(tf: &mut Sandbox) -> String {
    tf.provider_script(&format!("'{}' | tee -a handshakes", provider().display()));
    tf.plan(PLAN).ok().says(r#"track = "3.7""#);
    tf.read("handshakes")
}

#[test]
fn the_clis_plan_over_loopback_tcp_as_on_windows() {
    each_cli(|tf| {
        assert!(handshakes(tf.env("PLUGIN_TRANSPORT", "tcp")).starts_with("1|6|tcp|127.0.0.1:"))
    });
}

#[test]
fn a_tmpdir_too_long_for_a_socket_does_no_harm() {
    each_cli(|tf| {
        let long = tf.outside(&"t".repeat(200));
        fs::create_dir(&long).unwrap();
        assert!(handshakes(tf.env("TMPDIR", long)).starts_with("1|6|unix|/tmp/plugin"));
    });
}

#[test]
fn it_does_not_serve_without_tls() {
    each_cli(|tf| {
        tf.env("TF_DISABLE_PLUGIN_TLS", "1")
            .plan(PLAN)
            .exits(1)
            .says("unset TF_DISABLE_PLUGIN_TLS");
    });
}
