// The first run, hour by hour: a week's chart, a slider that lines up with it, and the cards at the slider's moment.

import * as engine from "./transport.js";

const FRAME_MS = 150;

const byId = (id) => document.getElementById(id);
const section = byId("timeline");
const slider = byId("hour");

// What to ask about, and the signal that ends that. Null while the figures are out of date.
let following = null;
// An hour of null is the busiest. `week_of` keeps the chart on its week while the slider moves.
let wanted = { hour: null, week_of: null };
let shown = null;
let isBusy = false;
let isBehind = false;
let isPlaying = false;

function draw(moment) {
  shown = moment;
  byId("clock").textContent = slider.ariaValueText = moment.panels.clock;
  for (const id of ["week", "slots"]) byId(id).innerHTML = moment.panels[id];
  slider.min = moment.week.start;
  slider.max = moment.week.end - 1;
  slider.style.setProperty("--from", moment.slider_ends[0]);
  slider.style.setProperty("--to", moment.slider_ends[1]);
  if (!isBehind) {
    slider.value = moment.hour;
    wanted.week_of ??= wanted.hour;
  }
  byId("outage").disabled = !moment.outage_hours.length;
  byId("earlier").disabled = moment.week.start === 0;
  byId("later").disabled = moment.week.end >= moment.hours;
  section.classList.remove("stale");
}

// One request at a time, and then one for wherever the slider has got to.
async function catchUp() {
  isBehind = true;
  if (isBusy) return;
  isBusy = true;
  while (isBehind && following) {
    isBehind = false;
    const { question, signal } = following;
    try {
      const moment = await engine.ask("moment", { ...question, ...wanted }, signal);
      signal.throwIfAborted();
      draw(moment);
    } catch (problem) {
      if (!signal.aborted) byId("clock").innerHTML = problem.html ?? "";
    }
  }
  isBusy = false;
}

function goTo(hour, weekOf = null) {
  wanted = { hour, week_of: weekOf };
  catchUp();
}

function play(isOn) {
  isPlaying = isOn;
  byId("play").textContent = isOn ? "Pause" : "Play";
}

// A question of null is for a scenario that has no hours.
export function follow(question, signal) {
  following = question && { question, signal };
  section.hidden = !question;
  catchUp();
}

export function markStale() {
  following = null;
  section.classList.add("stale");
}

export function rewind() {
  play(false);
  wanted = { hour: null, week_of: null };
  shown = null;
  for (const id of ["week", "slots", "clock"]) byId(id).replaceChildren();
}

slider.addEventListener("input", () => shown && goTo(slider.valueAsNumber, wanted.week_of ?? shown.hour));
byId("play").addEventListener("click", () => play(!isPlaying));
byId("earlier").addEventListener("click", () => shown && goTo(Math.max(0, shown.week.start - 1)));
byId("later").addEventListener("click", () => shown && goTo(shown.week.end));
byId("outage").addEventListener("click", () => {
  play(false);
  if (shown) goTo(shown.outage_hours.find((hour) => hour > shown.hour) ?? shown.outage_hours[0]);
});
setInterval(() => isPlaying && following && shown && !isBusy && goTo((shown.hour + 1) % shown.hours), FRAME_MS);
