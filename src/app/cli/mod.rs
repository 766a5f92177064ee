//! The `cardhour` command: it parses, calls the library, and prints.

mod args;
mod bill;
mod fit;
mod fit_serving;
mod models;
mod reading;

mod tokens;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use clap::{CommandFactory, Parser};
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use crate::analysis::bill::{Actuals, Reviewed};
use crate::analysis::buy::Purchase;
use crate::analysis::{Outline, PackOptions, Packing, Progress, Runner, Study, on_threads};
use crate::app::serve::Server;
use crate::error::{Error, Key, Result};
use crate::files::FilesRead;
use crate::files::disk::{unwritable, write_new};
use crate::report::out::{self, Destination};
use crate::report::terminal;
use crate::scenario::catalog::CARDS;
use crate::scenario::{Document, Override, STARTERS, Scenario, starter};
use crate::text::{grouped, printable, suggest};
use args::{Changes, Cli, Command, FileKind};

/// Runs the `cardhour` command on this process's arguments.
pub fn run_command() -> ExitCode {
    exit_code(std::env::args_os()).into()
}

/// Runs the command that `words` spell, the first of which is its name.
pub(crate) fn exit_code(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command, json, threads } = Cli::parse_from(words);
    let style = ProgressStyle::with_template("{bar:30} {human_pos}/{human_len} runs, {elapsed}")
        .expect("the template is sound");
    let front = Front { json, bar: ProgressBar::new(0).with_style(style), read_back: Arc::default() };
    let outcome = on_threads(threads.map(usize::from), || front.dispatch(command));
    front.bar.finish_and_clear();
    outcome.inspect_err(|error| _ = writeln!(std::io::stderr(), "error: {error}")).is_err().into()
}

struct Front {
    json: bool,
    /// It draws on a terminal only.
    bar: ProgressBar,
    /// Replications that saved points supplied.
    read_back: Arc<AtomicU64>,
}

impl Front {
    fn dispatch(&self, command: Command) -> Result<()> {
        match command {
            Command::Run(args) => self.run(&args),
            Command::Serve(args) => self.serve(&args),
            Command::Size(args) => self.size(&args),
            Command::Compare(args) => self.compare(&args),
            Command::Study(args) => self.study(&args),
            Command::Pack(args) => self.pack(args),
            Command::Tokens(args) => self.tokens(*args),
            Command::Fit(args) => self.fit(*args),
            Command::Bill(args) => self.bill(args),
            Command::Models(args) => self.models(args),
            Command::Check { scenario, changes } => {
                self.show(&Outline::of(&Scenario::load(scenario, &changes.overrides()?)?)?, terminal::outline)
            }
            Command::Init { name, from } => self.init(&name, from.as_deref()),
            Command::Cards { name } => {
                let wanted =
                    CARDS.iter().filter(|(card, _)| name.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(card)));
                let cards: IndexMap<_, _> = wanted.map(|(name, card)| (name.clone(), card.clone())).collect();
                if let Some(name) = name.filter(|_| cards.is_empty()) {
                    return Err(Error::new(format!("unknown card `{name}`"))
                        .help(suggest(&name, CARDS.keys().map(String::as_str))));
                }
                self.show(&json!({ "cards": cards }), |_| terminal::cards(&cards))
            }
            Command::Schema { kind: FileKind::Scenario } => print((Scenario::json_schema() + "\n").as_bytes()),
            Command::Schema { kind: FileKind::Study } => print((Study::json_schema() + "\n").as_bytes()),
            Command::Schema { kind: FileKind::Tokens } => print((Purchase::json_schema() + "\n").as_bytes()),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "cardhour", &mut script);
                print(&script)
            }
        }
    }

    fn run(&self, args: &args::Run) -> Result<()> {
        let scenario = Scenario::load(&args.scenario, &args.changes.overrides()?)?;
        let actuals = args.actual.as_ref().map(Actuals::load).transpose()?;
        actuals.as_ref().map(|actuals| actuals.basis(&scenario)).transpose()?;
        let inputs = scenario.files_read().with_files(&args.actual);
        let destination = prepare(args.out.as_deref(), &out::run_files(args.jobs), inputs)?;
        let runner = self.runner();
        let (run, mut result) = runner.run_with(&scenario, args.precision.map(|share| share.0))?;
        let actual = actuals.map(|actuals| actuals.against(&run, &mut result.warnings)).transpose()?;
        let result = Reviewed { result: &result, actual: actual.as_ref() };
        self.show(&result, terminal::run)?;
        save(destination, |destination| out::write_run(destination, &runner, &run, &result, args.jobs))
    }

    fn serve(&self, args: &args::Serve) -> Result<()> {
        let document = match &args.scenario {
            Some(path) => Document::read(path),
            None => Document::parse(Path::new(&format!("{}.toml", STARTERS[0].0)), STARTERS[0].1),
        }?;
        let scenario = Scenario::resolve(document.with(&args.changes.overrides()?)?, None)?;
        let server = Server::bind(scenario, args.scenario.is_none(), args.port)?;
        let text = format!("Open {} in a browser. Ctrl-C ends it.\n", server.url());
        self.show(&json!({ "url": server.url() }), |_| text)?;
        server.run()
    }

    fn init(&self, name: &str, from: Option<&str>) -> Result<()> {
        let name = name.strip_suffix(".toml").unwrap_or(name);
        let (path, (starter, text)) = (format!("{name}.toml"), starter(from.unwrap_or(name)).unwrap_or(STARTERS[0]));
        write_new(Path::new(&path), text)?;
        let (file, others) = (printable(&path), STARTERS.map(|(name, _)| name).join(", "));
        let next = if starter == "tokens" { "tokens" } else { "run" };
        let text = format!(
            "Wrote {file}, from the starter `{starter}` (--from takes {others}).\nNext: cardhour {next} {file}\n"
        );
        self.show(&json!({ "path": path, "starter": starter }), |_| text)
    }

    fn size(&self, args: &args::Size) -> Result<()> {
        let scenario = Scenario::load(&args.scenario, &args.changes.overrides()?)?;
        let destination = prepare(args.out.as_deref(), out::SIZE_FILES, scenario.files_read())?;
        let runner = self.resuming_runner(args.out.as_deref());
        let result = if args.no_savings { runner.size(&scenario) } else { runner.size_with_savings(&scenario) }?;
        self.show(&result, terminal::size)?;
        save(destination, |destination| out::write_size(destination, &result))
    }

    fn compare(&self, args: &args::Compare) -> Result<()> {
        let overrides = args.changes.overrides()?;
        let scenarios = args.scenarios.iter().map(|path| Scenario::load(path, &overrides));
        let mut scenarios = Scenario::told_apart(scenarios.collect::<Result<_>>()?)?;
        for text in &args.variant {
            let (name, changes) = text.split_once(':').filter(|(name, _)| !name.contains('=')).unwrap_or((text, text));
            let changes = changes.split(';').filter(|change| !change.trim().is_empty()).map(str::parse);
            scenarios.push(scenarios[0].named(name.trim())?.with(&changes.collect::<Result<Vec<_>>>()?)?);
        }
        let destination = prepare(args.out.as_deref(), out::COMPARISON_FILES, Scenario::files_read_by(&scenarios))?;
        let runner = self.resuming_runner(args.out.as_deref());
        let result =
            if args.equal_service { runner.compare_at_equal_service(&scenarios) } else { runner.compare(&scenarios) }?;
        self.show(&result, terminal::comparison)?;
        save(destination, |destination| out::write_comparison(destination, &result))
    }

    fn study(&self, args: &args::Study) -> Result<()> {
        let mut study = Study::load(&args.file, &args.changes.overrides()?)?;
        study = args.vary.iter().try_fold(study, |study, text| study.vary(text))?;
        study = args.sensitivity.iter().try_fold(study, |study, text| study.sensitivity(text))?;
        study = args.require.iter().try_fold(study, |study, text| study.require(text))?;
        study = args.show.iter().fold(study, |study, figure| study.show(figure));
        study = args.minimize.iter().fold(study, |study, figure| study.minimize(figure));
        study = args.maximize.iter().fold(study, |study, figure| study.maximize(figure));
        let study = if args.equal_service { study.at_equal_service() } else { study };
        // Listing the files reads the points' own traces, which only `--out` has a use for.
        let inputs = args.out.as_ref().map(|_| study.files_read()).transpose()?.unwrap_or_default();
        let inputs = if args.shard.is_some() { inputs.without_copies() } else { inputs };
        let destination = prepare(args.out.as_deref(), out::STUDY_FILES, inputs)?;
        let runner = self.resuming_runner(args.out.as_deref());
        if let Some(shard) = args.shard {
            return self.show(&runner.study_shard(&study, shard)?, terminal::shard);
        }
        let has_points = args.out.as_ref().is_some_and(|directory| directory.join("points").exists());
        let result = runner.study(&study)?;
        let [read, all] = [self.read_back.load(Relaxed), self.bar.position()].map(|runs| grouped(runs as f64));
        self.show(&result, terminal::study)?;
        // Shards that failed, or that had other flags, show only here.
        if has_points {
            _ = writeln!(std::io::stderr(), "\nSaved points supplied {read} of its {all} runs.");
        }
        save(destination, |destination| out::write_study(destination, &result))
    }

    fn pack(&self, args: args::Pack) -> Result<()> {
        let scenario = args.scenario.map(|path| Scenario::load(path, &parsed(&args.set)?)).transpose()?;
        let inputs = Scenario::files_read_by(scenario.as_slice()).with_files(args.nodes.iter().chain(&args.tasks));
        let packing = match &scenario {
            Some(scenario) => Packing::from_scenario(scenario),
            None => Packing::from_tables(args.nodes.unwrap_or_default(), args.tasks.unwrap_or_default()),
        }?;
        let destination = prepare(args.out.as_deref(), out::PACKING_FILES, inputs.without_copies())?;
        let result = packing.run_on(
            &self.runner(),
            &PackOptions { load: args.load.0, replications: args.replications, seed: args.seed, policies: args.policy },
        )?;

        self.show(&result, terminal::packing)?;
        save(destination, |destination| out::write_packing(destination, &result))
    }

    fn runner(&self) -> Runner {
        let (bar, read_back) = (self.bar.clone(), Arc::clone(&self.read_back));
        Runner::new().on_progress(move |progress| match progress {
            Progress::Planned(runs) => bar.inc_length(runs),
            Progress::Finished(runs) => bar.inc(runs),
            Progress::ReadBack(runs) => _ = read_back.fetch_add(runs, Relaxed),
        })
    }

    fn resuming_runner(&self, out: Option<&Path>) -> Runner {
        out.iter().fold(self.runner(), |runner, directory| runner.save_points(directory.join("points")))
    }

    fn show<T: Serialize>(&self, result: &T, as_text: impl FnOnce(&T) -> String) -> Result<()> {
        self.bar.finish_and_clear();
        let text = if self.json { format!("{:#}\n", json!(result)) } else { as_text(result) };
        print(text.as_bytes())
    }
}

impl Changes {
    fn overrides(&self) -> Result<Vec<Override>> {
        let short = [("replications", self.replications.map(i64::from)), ("seed", self.seed)];
        let short = short.into_iter().filter_map(|(key, value)| Some(Override::new(Key::of(&["run", key]), value?)));
        Ok(parsed(&self.set)?.into_iter().chain(short).collect())
    }
}

fn parsed(overrides: &[String]) -> Result<Vec<Override>> {
    overrides.iter().map(|text| text.parse()).collect()
}

fn prepare(out: Option<&Path>, files: &[impl AsRef<str>], inputs: FilesRead) -> Result<Option<Destination>> {
    out.map(|directory| Destination::prepare(directory, files, inputs)).transpose()
}

fn save(destination: Option<Destination>, write: impl FnOnce(&mut Destination) -> Result<()>) -> Result<()> {
    let Some(mut destination) = destination else { return Ok(()) };
    write(&mut destination)?;
    let report = destination.directory().join("report.html");
    _ = writeln!(std::io::stderr(), "\nThe report is {}", printable(&report.to_string_lossy()));
    Ok(())
}

fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // A reader such as `head` has all that it wants.
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(unwritable(Path::new("the output"), &cause)),
        _ => Ok(()),
    }
}
