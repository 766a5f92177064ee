//! The controls as HTML.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::controls::{Control, Widget};
use super::setup::{Opened, Subject};
use crate::text::{printable, shortened};

/// What the script needs to show a scenario before it has any figure.
pub(super) fn of(opened: &Opened) -> Value {
    let groups = html! {
        @for group in opened.controls.chunk_by(|a, b| a.group == b.group) {
            fieldset { legend { (group[0].group) } @for member in group { (control(member)) } }
        }
    };
    let (title, has_hours) = match &opened.subject {
        Subject::Fleet(scenario) => (scenario.name(), true),
        Subject::Buyer(purchase) => (purchase.name(), false),
    };
    json!({ "title": printable(&shortened(title, 100)), "controls": groups.into_string(), "has_hours": has_hours })
}

fn control(control: &Control) -> Markup {
    let name = control.id.to_string();
    let label = printable(&shortened(&control.label, 80));
    html! {
        div.control {
            label {
                span.words { (label) }
                @match &control.input {
                    Widget::Menu { start, options } => select name=(name) data-start=(start) {
                        @for choice in options { option selected[choice == start] { (choice) } }
                    },
                    Widget::Slider(slider) => {
                        @if !slider.currency.is_empty() { span.unit { (printable(&slider.currency)) } }
                        // A phone's keypad for decimals has no minus sign.
                        input type="text" inputmode=[(slider.least >= 0.0).then_some("decimal")] name=(name)
                            value=(slider.start) data-start=(slider.start);
                        @if !slider.unit.is_empty() { span.unit { (slider.unit) } }
                    }
                }
            }
            @if let Widget::Slider(slider) = &control.input {
                input type="range" min=(slider.least) max=(slider.most) step=(slider.step) value=(slider.start)
                    aria-label=(label);
            }
            p.pinned.note hidden {}
            p.fault hidden {}
        }
    }
}
