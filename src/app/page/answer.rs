//! An answer that comes early and then sharpens. The script asks again for each draft, so it can stop at any one.

use serde::Deserialize;
use serde_json::{Value, json};

use super::setup::{Setup, Subject};
use super::{Page, Refusal, Reply};
use crate::analysis::Runner;
use crate::error::{Key, Result};
use crate::report::Layout;
use crate::report::live::{Against, Panels};
use crate::scenario::{Override, Scenario};
use crate::text::printable;

/// Rounds for each thread between two drafts. Work that is stopped loses no more.
const MAX_ROUNDS: u32 = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    pub(super) now: Setup,
    /// Without one, settings are compared with the text as it stands.
    pub(super) baseline: Option<Setup>,
    /// The least runs that the answer must rest on. A number above the scenario's own asks for the whole answer.
    #[serde(default)]
    runs: u32,
    #[serde(default)]
    layout: Layout,
}

/// A subject, and what it is compared with.
pub(super) struct Sides {
    pub(super) now: Subject,
    pub(super) baseline: Option<(Against, Subject)>,
}

/// The baseline and then the scenario, each cut to `count` replications.
pub(super) fn pair(baseline: &Scenario, scenario: &Scenario, count: u32) -> Result<[Scenario; 2]> {
    Ok([first_runs(&baseline.named("Baseline")?, count)?, first_runs(scenario, count)?])
}

fn first_runs(scenario: &Scenario, count: u32) -> Result<Scenario> {
    scenario.with(&[Override::new(Key::of(&["run", "replications"]), count)])
}

impl Page {
    pub(super) fn sides(&self, runner: &Runner, question: &Question) -> Reply<Sides> {
        let now = self.subject(runner, &question.now)?;
        let baseline = match &question.baseline {
            Some(pinned) => Some((Against::Pinned, self.subject(runner, pinned).map_err(Refusal::of_baseline)?)),
            None if now.document().overrides.is_empty() => None,
            None => Some((Against::Start, self.open(runner, &question.now.source)?.subject.clone())),
        };
        Ok(Sides { now, baseline })
    }

    pub(super) fn answer(&self, runner: &Runner, question: &Question) -> Reply<Value> {
        let Sides { now, baseline } = self.sides(runner, question)?;
        let mut answer = match (&now, &baseline) {
            (Subject::Fleet(scenario), Some((against, Subject::Fleet(baseline)))) => {
                draft(runner, question, scenario, Some((*against, baseline)))?
            }
            (Subject::Fleet(scenario), _) => draft(runner, question, scenario, None)?,
            (Subject::Buyer(purchase), baseline) => {
                let before = match baseline {
                    Some((against, Subject::Buyer(baseline))) => Some((*against, baseline.compare())),
                    _ => None,
                };
                json!({ "panels": Panels::of_purchase(&purchase.compare(), before, question.layout), "next_runs": null })
            }
        };
        let file = format!("{}.toml", question.now.source.changed_stem());
        let origin = self.origin(&question.now.source);
        answer["needs_download"] = origin.is_none().into();
        answer["command"] = command(&now, origin, &file).into();
        answer["file"] = file.into();
        Ok(answer)
    }
}

/// The panels for the first replications, with the number to ask for next. That is null once the answer is whole.
fn draft(
    runner: &Runner,
    question: &Question,
    scenario: &Scenario,
    baseline: Option<(Against, &Scenario)>,
) -> Result<Value> {
    let all = scenario.file.run.replications;
    let mut sim_inputs = vec![runner.sim_input(scenario)?];
    if let Some((_, baseline)) = baseline {
        sim_inputs.extend(runner.inputs_to_compare(&pair(baseline, scenario, all)?)?);
    }
    let known = sim_inputs.iter().map(|sim_input| runner.remembered(sim_input)).min().unwrap_or(0);
    let threads = rayon::current_num_threads().max(2) as u32;
    let count = question.runs.max(known).max(threads).min(all);
    // A scan of prices takes several times the run, so the run is worth showing before it.
    let is_whole = count == all && (question.runs > all || !scenario.answers_price());
    let result = match is_whole {
        true => runner.run_with(scenario, None)?.1,
        false => runner.result(&runner.run_alone(&first_runs(scenario, count)?)?),
    };
    let compared = |(against, baseline)| Ok((against, runner.compare(&pair(baseline, scenario, count)?)?));
    let comparison = baseline.map(compared).transpose()?;
    let step = count.min((MAX_ROUNDS * threads).max(count / 4));
    let next_runs = if count == all { all + 1 } else { all.min(count + step) };
    runner.unless_stopped(json!({
        "panels": Panels::of_run(&result, comparison.as_ref(), question.layout),
        "runs": count,
        "all_runs": all,
        "next_runs": (!is_whole).then_some(next_runs),
    }))
}

/// What gives the same answer in a POSIX shell. Text with no `origin` is run from `file`, which has the settings in it.
fn command(subject: &Subject, origin: Option<(String, &[Override])>, file: &str) -> String {
    let word = |text: &str| shlex::try_quote(&printable(text)).unwrap_or_default().into_owned();
    let verb = if matches!(subject, Subject::Fleet(_)) { "run" } else { "tokens" };
    let Some((path, earlier)) = origin else { return format!("cardhour {verb} {}", word(file)) };
    let changes = earlier.iter().chain(&subject.document().overrides);
    let flags: String = changes.map(|change| format!(" --set {}", word(&change.to_string()))).collect();
    format!("cardhour {verb} {}{flags}", word(&path))
}
