use std::io::Write;
use std::process::{Command, Stdio};

fn run(history: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_klamm-checker"));
    let mut child =
        command.arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(history.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

const SOUND: &str = r#"{"event":"healed"}
{"event":"send","partition":"t-0","producer":"p","value":7}
{"event":"ack","partition":"t-0","value":7,"offset":0}
{"event":"final","partition":"t-0","start":0,"records":[[0,7]]}
"#;

#[test]
fn exit_code_gives_the_verdict() {
    let (code, output) = run(SOUND);
    assert!(code == Some(0) && output.contains(r#""acknowledged":1"#), "{output}");
    let (code, output) = run(&SOUND.replace("[[0,7]]", "[]"));
    assert!(code == Some(1) && output.contains("Lost in t-0: value 7"), "{output}");
}

#[test]
fn misspelt_line_is_named() {
    let (code, output) = run(&SOUND.replace("producer", "prodcuer"));
    assert!(code == Some(2) && output.contains("line 2") && output.contains("prodcuer"), "{output}");
}
