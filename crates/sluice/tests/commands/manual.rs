//! The manual is true: its tutorial runs, its links lead somewhere, and it lists every diagnostic.

use crate::*;

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let inside = |path: PathBuf| match path.file_name().and_then(|name| name.to_str()) {
        Some("node_modules" | "tests") => Vec::new(),
        _ if path.is_dir() => files_under(&path, extension),
        _ => Vec::from_iter(path.extension().is_some_and(|own| own == extension).then_some(path)),
    };
    folder.read_dir().unwrap().flatten().flat_map(|entry| inside(entry.path())).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// A block of C is saved under the name in its first comment. A block of text is part of what the commands before print.
#[test]
fn the_tutorial_runs_as_written() {
    let (project, page, mut printed) = (Project::with(&[]), read(&repository("docs/tutorial.md")), String::new());
    for (language, text) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        match language {
            "c" => project.write(text.lines().next().unwrap().trim_start_matches("// "), text),
            "sh" => {
                let ran = project.run(text);
                printed = format!("{}{}", ran.out, ran.errors);
                assert_eq!(ran.status == Some(0), !text.contains("# fails"), "{text}{printed}");
            }
            _ => text.lines().for_each(|line| assert!(printed.contains(line), "no `{line}` in:\n{printed}")),
        }
    }
    assert!(project.path("stats/rtl/stats_top.v").exists());
}

#[test]
fn links_lead_to_pages_and_headings() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|&character| character.is_alphanumeric() || " -_".contains(character));
        kept.collect::<String>().trim().replace(' ', "-").to_lowercase()
    };
    for page in files_under(&repository("docs"), "md").into_iter().chain(["README.md", "CHANGELOG.md"].map(repository))
    {
        let text = read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains([':', ' ']) && link.contains(['.', '#'])) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn every_diagnostic_is_listed() {
    let listed = read(&repository("docs/diagnostics.md"));
    for path in files_under(&repository("crates"), "rs") {
        let source = read(&path);
        for start in ["Diagnostic::error(", "Diagnostic::warning("] {
            let codes =
                source.split(start).skip(1).filter_map(|rest| rest.trim_start().strip_prefix('"')?.split_once('"'));
            codes.for_each(|(code, _)| assert!(listed.contains(&format!("`{code}`")), "{}: {code}", path.display()));
        }
    }
}
