//! The page's frame and controls. Its script fills the panels.

use maud::{DOCTYPE, Markup, html};

use super::controls::{Control, Slider, Widget};
use crate::scenario::Scenario;
use crate::text::{printable, shortened};

pub(super) fn whole(scenario: &Scenario, controls: &[Control]) -> Markup {
    let title = printable(&shortened(scenario.name(), 100));
    let stem = scenario.document.path.file_stem().unwrap_or_default().to_string_lossy();
    let has_traces = !(scenario.traces.is_empty() && scenario.traffic.is_empty() && scenario.outage_traces.is_empty());
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) ": cardhour" }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="page.css";
                script type="module" src="page.js" {}
            }
            body {
                a.skip href="#results" { "Skip to the results" }
                form #controls aria-label="Settings" autocomplete="off" {
                    div.buttons {
                        button #pin type="button" { "Pin as baseline" }
                        button #unpin type="button" hidden { "Unpin" }
                        button #restart type="button" { "Reset" }
                    }
                    @for group in controls.chunk_by(|a, b| a.group == b.group) {
                        fieldset {
                            legend { (group[0].group) }
                            @for member in group { (control(member, &scenario.file.business.currency)) }
                        }
                    }
                }
                main #results tabindex="-1" {
                    header {
                        div { h1 { (title) } p.note #about {} }
                        div.progress { progress #bar aria-hidden="true" {} p #status role="status" {} }
                    }
                    noscript { p.alarm { "This page needs JavaScript." } }
                    p.alarm #error role="alert" hidden {}
                    div #figures {
                        div #headline {}
                        div #waterfall {}
                        (timeline())
                        div #difference {}
                        div #findings {}
                    }
                    h2 { "Take it with you" }
                    div.buttons {
                        button type="button" data-fetch="scenario" data-name={ (stem) "-changed.toml" } { "Download the scenario" }
                        button type="button" data-fetch="report" data-name={ (stem) "-report.html" } { "Download the report" }
                    }
                    @if has_traces { p.note { "Keep the scenario beside the original, since it names the same traces." } }
                    p.note { "This command gives the same figures:" }
                    pre { code #command {} }
                }
            }
        }
    }
}

fn timeline() -> Markup {
    html! {
        section #timeline aria-label="One run, hour by hour" {
            div #week {}
            div.buttons {
                input #hour type="range" min="0" max="0" aria-label="The moment shown";
                button #play type="button" { "Play" }
                button #outage type="button" { "Next outage" }
            }
            p #clock {}
            div #slots {}
        }
    }
}

fn control(control: &Control, currency: &str) -> Markup {
    let name = control.id.to_string();
    let label = printable(&shortened(&control.label, 80));
    html! {
        div.control {
            label {
                span.words { (label) }
                @match &control.input {
                    Widget::Menu { start, options } => select name=(name) {
                        @for choice in options { option selected[choice == start] { (choice) } }
                    },
                    Widget::Slider(slider) => {
                        @if slider.unit.is_empty() && !slider.is_whole { span.unit { (printable(currency)) } }
                        input type="text" inputmode="decimal" name=(name) value=(slider.start);
                        @if !slider.unit.is_empty() { span.unit { (slider.unit) } }
                    }
                }
            }
            @if let Widget::Slider(Slider { start, least, most, step, .. }) = &control.input {
                input type="range" min=(least) max=(most) step=(step) value=(start) aria-label=(label);
            }
            p.pinned.note hidden {}
            p.fault hidden {}
        }
    }
}
