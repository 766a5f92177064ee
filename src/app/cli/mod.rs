//! The `cardhour` command: it parses its arguments into a [`Command`], and prints the output.

mod args;
mod choices;
mod commands;
mod fit;
mod fit_serving;
mod help;
mod models;
mod reading;
mod tokens;
mod years;

#[cfg(feature = "python")]
pub(super) use tokens::monthly;
#[cfg(feature = "python")]
pub(super) use years::Offer;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use args::{Cli, FileKind, Subcommands};
#[cfg(feature = "python")]
pub(super) use args::{PriceOptions, StudyGoal};
use clap::{CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::output::write_json;
use super::{Command, on_threads};
use crate::analysis::buy::Purchase;
use crate::analysis::{Progress, Runner, Study};
use crate::error::Result;
use crate::files::disk::{unwritable, write_new};
use crate::report::{PAGE_FILE, Report};
use crate::scenario::{STARTERS, Scenario, starter};
use crate::text::{grouped, printable};

/// The folder, within `--out`, in which finished points are saved.
const POINTS_FOLDER: &str = "points";

/// Runs the `cardhour` command on this process's arguments.
pub fn run_command() -> ExitCode {
    exit_code(std::env::args_os()).into()
}

/// Runs the command that `words` spell, the first of which is its name.
pub(crate) fn exit_code(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, json, threads } = Cli::parse_from(words);
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} runs, {elapsed}")
        .expect("the template is sound");
    let terminal = Terminal { prints_json: json, progress_bar: ProgressBar::new(0).with_style(style) };
    let outcome = on_threads(threads.map(usize::from), || terminal.dispatch(command));
    terminal.progress_bar.finish_and_clear();
    outcome.inspect_err(|error| _ = writeln!(io::stderr(), "error: {error}")).is_err().into()
}

struct Terminal {
    prints_json: bool,
    /// Drawn only if the standard error is a terminal.
    progress_bar: ProgressBar,
}

impl Terminal {
    fn dispatch(&self, subcommand: Subcommands) -> Result<()> {
        let (out, command) = match subcommand {
            Subcommands::Run(args) => (args.out.clone(), args.command()),
            Subcommands::Size(args) => (args.out.clone(), args.command()),
            Subcommands::Price(args) => (args.out.clone(), args.command()),
            Subcommands::Quote(args) => (args.out.clone(), args.command()),
            Subcommands::Plan(args) => (args.out.clone(), args.command()),
            Subcommands::Compare(args) => (args.out.clone(), args.command()),
            Subcommands::Study(args) => (args.out.clone(), args.command()),
            Subcommands::Pack(args) => (args.out.clone(), args.command()),
            Subcommands::Backtest(args) => (args.out.clone(), args.command()),
            Subcommands::Bill(args) => (args.out.clone(), args.command()),
            Subcommands::Tokens(args) => (args.out.clone(), args.command()),
            Subcommands::Fit(args) => (args.out(), args.command()),
            Subcommands::Models(args) => (None, Ok(args.command())),
            Subcommands::Cards { name } => (None, Ok(Command::Cards(name))),
            Subcommands::Check { scenario, changes } => (None, changes.load(&scenario).map(Command::Check)),
            #[cfg(feature = "serve")]
            Subcommands::Serve(args) => return self.serve(&args),
            Subcommands::Init { name, from } => return self.init(&name, from.as_deref()),
            Subcommands::Schema { kind } => {
                let schema = match kind {
                    FileKind::Scenario => Scenario::json_schema(),
                    FileKind::Study => Study::json_schema(),
                    FileKind::Tokens => Purchase::json_schema(),
                };
                return print(&|out| writeln!(out, "{schema}"));
            }
            Subcommands::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "cardhour", &mut script);
                return print(&|out| out.write_all(&script));
            }
        };
        self.answer(command?, out.as_deref())
    }

    fn answer(&self, command: Command, out: Option<&Path>) -> Result<()> {
        let destination = out.map(|directory| command.prepare(directory)).transpose()?;
        let is_shard = matches!(command, Command::Shard(..));
        let is_study = matches!(command, Command::Study(_));
        let prints_toml = matches!(command, Command::Fit { .. });
        let resumes = is_shard || is_study || matches!(command, Command::Size { .. } | Command::Compare { .. });
        let points = out.filter(|_| resumes).map(|directory| directory.join(POINTS_FOLDER));
        let has_saved_points = points.as_ref().is_some_and(|points| points.exists());

        let runs_read_back = Arc::new(AtomicU64::new(0));
        let runner = points.iter().fold(self.runner(Arc::clone(&runs_read_back)), Runner::save_points);
        let output = command.execute(&runner)?;
        let runs = self.progress_bar.position();
        self.progress_bar.finish_and_clear();
        print(&|out| if self.prints_json { output.write_json(out) } else { out.write_all(output.text().as_bytes()) })?;

        // Shards that failed, or that had other flags, show only here.
        if is_study && has_saved_points {
            let [read_back, all] = [runs_read_back.load(Relaxed), runs].map(|runs| grouped(runs as f64));
            _ = writeln!(io::stderr(), "\nSaved points supplied {read_back} of its {all} runs.");
        }
        // A fitted table that goes straight into a file takes its warnings with it, unread.
        if prints_toml && !self.prints_json && !io::stdout().is_terminal() {
            _ = write!(io::stderr(), "{}", Report::of(output.warnings()).text());
        }
        if let Some(mut destination) = destination.filter(|_| !is_shard) {
            output.save(&runner, &mut destination)?;
            let page = destination.directory().join(PAGE_FILE);
            _ = writeln!(io::stderr(), "\nThe report is {}", printable(&page.to_string_lossy()));
        }
        Ok(())
    }

    /// A runner that moves the progress bar, and counts the replications that saved points supply.
    fn runner(&self, runs_read_back: Arc<AtomicU64>) -> Runner {
        let progress_bar = self.progress_bar.clone();
        Runner::new().on_progress(move |progress| match progress {
            Progress::Planned(runs) => progress_bar.inc_length(runs),
            Progress::Finished(runs) => progress_bar.inc(runs),
            Progress::ReadBack(runs) => _ = runs_read_back.fetch_add(runs, Relaxed),
        })
    }

    #[cfg(feature = "serve")]
    fn serve(&self, args: &args::Serve) -> Result<()> {
        let default = crate::scenario::starter_path(STARTERS[0].0);
        let path = args.scenario.as_deref().unwrap_or(Path::new(&default));
        let server = super::serve::Server::bind(path, &args.changes.overrides()?, args.port)?;
        self.announce(
            &json!({ "url": server.url() }),
            &format!("Open {} in a browser. Ctrl-C ends it.", server.url()),
        )?;
        server.run()
    }

    fn init(&self, name: &str, from: Option<&str>) -> Result<()> {
        let name = name.strip_suffix(".toml").unwrap_or(name);
        let path = format!("{name}.toml");
        let (starter, text) = starter(from.unwrap_or(name)).unwrap_or(STARTERS[0]);
        write_new(Path::new(&path), text)?;
        let file = printable(&path);
        let others = STARTERS.map(|(name, _)| name).join(", ");
        let next = if starter == "tokens" { "tokens" } else { "run" };
        let text = format!(
            "Wrote {file}, from the starter `{starter}` (--from takes {others}).\nNext: cardhour {next} {file}"
        );
        self.announce(&json!({ "path": path, "starter": starter }), &text)
    }

    fn announce(&self, json: &Value, text: &str) -> Result<()> {
        print(&|out| if self.prints_json { write_json(out, json) } else { writeln!(out, "{text}") })
    }
}

fn print(write: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::BufWriter::new(io::stdout());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        // A broken pipe means that a reader such as `head` has all that it wants.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(unwritable(Path::new("the output"), &cause)),
        _ => Ok(()),
    }
}
