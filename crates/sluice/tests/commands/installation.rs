//! The executable on its own, away from the checkout.

use crate::*;

#[test]
fn a_damaged_cache_mends_itself() {
    let script = "export SLUICE_CACHE=\"$PWD/a cache\"; sluice new demo; cd demo; sluice exec -- true
                  test $(stat -c %a \"$SLUICE_CACHE\") = 700
                  truncate -s 100 \"$SLUICE_CACHE\"/sdk-*/host/linux64/lib/libsluice_icd.so
                  rm -r \"$SLUICE_CACHE\"/sdk-*/{bin,host/include}
                  for n in 1 2 3; do sluice exec -- aocl version & jobs+=($!); done
                  for job in ${jobs[@]}; do wait $job; done
                  sluice exec -- make run";
    Project::with(&[]).run(script).succeeds();
}

#[test]
fn doctor_says_how_to_mend_what_is_missing() {
    let project = Project::with(&[]);
    project.run("sluice doctor").succeeds();
    let ran = project.run("PATH=/nowhere sluice doctor");
    assert!(ran.out.contains("apt-get install clang-19"), "{}", ran.out);
    ran.fails(1, &[]);
}

#[test]
fn new_keeps_existing_files() {
    let project = Project::with(&[("demo/host.c", "mine")]);
    project.run("sluice new demo").fails(1, &["host.c", "fix:"]);
    assert_eq!(project.read("demo/host.c"), "mine");
}

#[test]
fn manual_and_completions() {
    let project = Project::with(&[]);
    project.run("sluice manual man; eval \"$(sluice completions bash)\"; complete -p sluice").succeeds();
    assert!(project.read("man/sluice-exec.1").contains("board"));
}

#[test]
fn a_damaged_result_in_the_cache_is_made_again() {
    let key = Project::with(&[]).path("key");
    let mut fills = 0;
    let mut fetch = || {
        let fill = |folder: &Path| {
            fills += 1;
            sluice_flow::files::write(&folder.join("model"), "whole")
        };
        sluice_flow::files::cached("test", &[key.as_os_str().as_encoded_bytes()], fill).unwrap()
    };
    let folder = fetch();
    std::fs::write(fetch().join("model"), "wh").unwrap();
    assert_eq!(std::fs::read(fetch().join("model")).unwrap(), b"whole");
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!(fills, 2);
}
