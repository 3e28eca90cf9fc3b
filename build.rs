//! Lists the built-in plans, `plans/PROVIDER/FROM-TO.toml` or `plans/PROVIDER/FROM-TO/*.toml`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=plans");
    let mut list = String::from("&[\n");
    for folder in children(Path::new("plans")) {
        let mut plans = children(&folder);
        plans.retain(|plan| plan.is_dir() || is_toml(plan));
        plans.sort_by_key(|plan| {
            Vec::from_iter(versions(plan).0.split('.').map(|n| n.parse::<u64>().ok()))
        });
        for plan in plans {
            let (provider, (from, to)) = (name(&folder), versions(&plan));
            write!(
                list,
                "BuiltInPlan {{ provider: {provider:?}, from: {from:?}, to: {to:?}, files: &["
            )
            .unwrap();
            let files = if plan.is_dir() { children(&plan) } else { vec![plan.clone()] };
            for file in files.iter().filter(|file| is_toml(file)) {
                let path = file.to_str().unwrap().replace('\\', "/");
                write!(list, "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),").unwrap();
            }
            list += "] },\n";
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("plans.rs"), list + "]").unwrap();
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn versions(plan: &Path) -> (&str, &str) {
    let both = name(plan).trim_end_matches(".toml").split_once('-');
    both.unwrap_or_else(|| panic!("{} is not named FROM-TO", plan.display()))
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}
