//! How the actions get their binary, against a release in a folder and one on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use insta::assert_snapshot;

use crate::sandbox::{PROJECT, Sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const BINARY: &str = "pmcdump-x86_64-linux";

/// A release whose binary only tells its version, and a `cargo` that only says that it was called.
fn with_release() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write(&format!("releases/v{VERSION}/{BINARY}"), format!("#!/bin/sh\necho pmcdump {VERSION}\n"));
    sandbox.write("tools/cargo", "#!/bin/sh\necho cargo \"$1\"\n");
    sandbox.ok(&format!("chmod +x tools/*; cd releases/v{VERSION}; sha256sum {BINARY} > {BINARY}.sha256"));
    sandbox
}

/// What the script prints. It must exit with `code`.
fn install(sandbox: &Sandbox, code: i32, variables: &str) -> String {
    let script = format!("PATH=tools:$PATH {variables} bash '{PROJECT}/.github/actions/setup/install.sh' root 2>&1");
    sandbox.expect(code, &script).stdout.replace(VERSION, "VERSION")
}

/// Serves the repository `team/pmcdump`, which redirects to its files as GitHub does, and refuses `team/closed`.
fn serve(sandbox: &Sandbox) -> String {
    let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), sandbox.path("releases"));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let stored = path.strip_prefix("/files/").and_then(|file| std::fs::read_to_string(root.join(file)).ok());
            let status = match path.strip_prefix("/team/pmcdump/releases/download/") {
                Some(file) => format!("302 Found\r\nLocation: /files/{file}"),
                None if stored.is_some() => "200 OK".into(),
                None if path.starts_with("/team/closed/") => "403 Forbidden".into(),
                None => "404 Not Found".into(),
            };
            write!(client, "HTTP/1.0 {status}\r\n\r\n{}", stored.unwrap_or_default()).unwrap();
        }
    });
    url
}

#[test]
fn the_release_of_its_own_version_is_downloaded_once() {
    let sandbox = with_release();
    let github = format!("GITHUB_SERVER_URL={} ACTION_REPOSITORY=team/pmcdump", serve(&sandbox));
    assert_snapshot!(install(&sandbox, 0, &github), @"Installed pmcdump VERSION, and verified its SHA-256.");
    assert_eq!(sandbox.ok("root/bin/pmcdump").stdout, format!("pmcdump {VERSION}\n"));
    assert_eq!(install(&sandbox, 0, &github), "");
}

#[test]
fn it_builds_only_if_there_is_no_release() {
    let sandbox = with_release();
    let server = format!("GITHUB_SERVER_URL={}", serve(&sandbox));
    for variables in [&format!("{server} ACTION_REPOSITORY=team/fork"), "INPUT_RELEASES=file://$PWD/none", ""] {
        assert!(install(&sandbox, 0, variables).ends_with("so it is built from source.\ncargo install\n"));
    }
    let mut refusals = install(&sandbox, 2, &format!("{server} ACTION_REPOSITORY=team/closed"));
    for damage in [format!("echo >> {BINARY}"), format!(": > {BINARY}.sha256"), format!("rm {BINARY}.sha256")] {
        sandbox.ok(&format!("cd releases/v{VERSION} && {damage}"));
        refusals += &install(&sandbox, 2, "INPUT_RELEASES=file://$PWD/releases/");
    }
    assert_snapshot!(refusals);
    assert!(!sandbox.path("root").exists());
}
