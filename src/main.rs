//! The `cardhour` command.

fn main() -> std::process::ExitCode {
    cardhour::run_command()
}
