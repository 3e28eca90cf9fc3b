//! The `sdkshift` command.

fn main() -> std::process::ExitCode {
    sdkshift::cli::main()
}
