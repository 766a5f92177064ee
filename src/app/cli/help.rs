//! The layout of `cardhour --help`, which groups the commands by the question that they answer.

use std::fmt::Write;

use clap::Subcommand;
use clap::builder::StyledStr;

use super::args::Subcommands;

const GROUPS: [(&str, &[&str]); 6] = [
    ("How do I start?", &["init", "check", "serve"]),
    ("What should we charge?", &["run", "price", "quote", "bill"]),
    ("How much hardware do we need, and when?", &["size", "plan"]),
    ("Where do our tokens cost least?", &["tokens"]),
    ("What if something changed?", &["compare", "study", "pack"]),
    ("What does our own data say?", &["fit", "backtest"]),
];
/// The heading of every command that is in no group.
const OTHERS: &str = "What else is built in?";

/// Clap can list subcommands under one heading only, so the list is written into its template.
pub(super) fn template() -> StyledStr {
    let all = Subcommands::augment_subcommands(clap::Command::new("cardhour"));
    let header = all.get_styles().get_header();
    let literal = all.get_styles().get_literal();
    let names = all.get_subcommands().map(clap::Command::get_name);
    let others: Vec<_> = names.filter(|name| !GROUPS.iter().any(|(_, names)| names.contains(name))).collect();
    let mut text = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (question, names) in GROUPS.into_iter().chain([(OTHERS, &others[..])]) {
        _ = writeln!(text, "\n{header}{question}{header:#}");
        for command in names.iter().filter_map(|name| all.find_subcommand(name)) {
            let about = command.get_about().unwrap_or_default();
            _ = writeln!(text, "  {literal}{:<11}{literal:#}  {about}", command.get_name());
        }
    }
    _ = write!(text, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    text.into()
}
