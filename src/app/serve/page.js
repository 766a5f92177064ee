// Sends the controls' settings to the server, and shows what comes back. It works out no figure itself.

const byId = (id) => document.getElementById(id);
const form = byId("controls");
const fields = [...form.querySelectorAll("[name]")];
const near = (field, selector) => field.closest(".control").querySelector(selector);
const settings = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));

const SLIDING_PAUSE_MS = 30;
const TYPING_PAUSE_MS = 400;
const FRAME_MS = 150;
// Another scenario on the same port starts afresh.
const STORE = JSON.stringify([document.title, settings()]);

let baseline = null;
// Aborting it ends the server's work on the settings that were last sent.
let asking = new AbortController();
let pause;

// `hour` is null for the busiest. `settings` is null while the figures are out of date.
const timeline = { settings: null, hour: null, outageHours: [], isBusy: false, isBehind: false, isPlaying: false };

async function post(path, question, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(question), signal });
  if (response.ok) return response;
  throw response.status === 422 ? await response.json() : { error: await response.text() };
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function fill(panels) {
  // The server has escaped all that a user wrote.
  for (const [id, html] of Object.entries(panels)) byId(id).innerHTML = html;
}

function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

function setState(state, status) {
  document.body.dataset.state = state;
  byId("status").textContent = status;
  byId("status").ariaBusy = state === "draft" || state === "stale";
}

const words = (problem) => problem.error ?? "cardhour does not answer. Start `cardhour serve` again, and reload.";

function showProblem(problem) {
  const field = fields.find((it) => it.name === problem.key);
  const text = field ? words(problem).replace(`${problem.key}: `, "").replace(/\n -->.*/, "") : words(problem);
  say(byId("error"), field ? `${near(field, ".words").textContent}: ${text}` : text);
  if (field) {
    field.ariaInvalid = true;
    say(near(field, ".fault"), text);
  }
}

function clearProblem() {
  say(byId("error"), "");
  for (const field of fields) {
    field.ariaInvalid = false;
    say(near(field, ".fault"), "");
  }
}

function changed(pauseMs) {
  asking.abort();
  asking = new AbortController();
  timeline.settings = null;
  byId("timeline").classList.add("stale");
  setState("stale", "Working…");
  byId("bar").value = 0;
  for (const field of fields) {
    const was = baseline?.[field.name] ?? field.value;
    say(near(field, ".pinned"), was === field.value ? "" : `Baseline: ${was}`);
  }
  clearTimeout(pause);
  pause = setTimeout(ask, pauseMs, asking.signal);
}

async function ask(signal) {
  const question = { settings: settings(), baseline };
  // A reload then finds the controls as they were.
  sessionStorage.setItem(STORE, JSON.stringify(question));
  clearProblem();
  try {
    for await (const answer of jsonLines(await post("answer", question, signal))) {
      signal.throwIfAborted();
      if (answer.error) throw answer;
      fill(answer.panels);
      byId("command").textContent = answer.command;
      byId("bar").value = answer.runs / answer.all_runs;
      if (!timeline.settings) {
        timeline.settings = question.settings;
        showMoment();
      }
      if (answer.is_final) return setState("final", `All ${answer.runs} runs are in.`);
      const sharpening = `Draft from ${answer.runs} of ${answer.all_runs} runs…`;
      setState("draft", answer.runs < answer.all_runs ? sharpening : "The price is final; now trying other list prices…");
    }
    throw {};
  } catch (problem) {
    if (signal.aborted) return;
    showProblem(problem);
    setState("refused", "No answer for these settings.");
  }
}

// One request at a time, and then one for wherever the slider has got to.
async function showMoment() {
  timeline.isBehind = true;
  if (timeline.isBusy) return;
  timeline.isBusy = true;
  while (timeline.isBehind && timeline.settings) {
    timeline.isBehind = false;
    const { signal } = asking;
    try {
      const moment = await (await post("moment", { settings: timeline.settings, hour: timeline.hour }, signal)).json();
      signal.throwIfAborted();
      fill(moment.panels);
      const slider = byId("hour");
      slider.max = moment.hours - 1;
      slider.ariaValueText = byId("clock").textContent;
      if (!timeline.isBehind) slider.value = moment.hour;
      timeline.outageHours = moment.outage_hours;
      byId("outage").disabled = !moment.outage_hours.length;
      byId("timeline").classList.remove("stale");
    } catch (problem) {
      if (!signal.aborted) byId("clock").textContent = words(problem);
    }
  }
  timeline.isBusy = false;
}

function goTo(hour) {
  byId("hour").value = timeline.hour = hour;
  showMoment();
}

async function download(button) {
  // A disabled button would lose the keyboard's focus.
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  try {
    const file = await (await post(button.dataset.fetch, { settings: settings() })).blob();
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: button.dataset.name });
    link.click();
  } catch (problem) {
    showProblem(problem);
    byId("error").scrollIntoView();
  }
  button.ariaBusy = false;
}

function moveSlider(field) {
  if (field.type === "text" && Number.isFinite(Number(field.value))) near(field, "[type=range]").value = field.value;
}

function play(isPlaying) {
  timeline.isPlaying = isPlaying;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
}

function pin(to) {
  baseline = to;
  byId("unpin").hidden = !to;
  byId("pin").focus();
  changed(0);
}

form.addEventListener("input", ({ target }) => {
  if (target.type === "range") near(target, "[name]").value = target.value;
  else moveSlider(target);
  changed(target.type === "text" ? TYPING_PAUSE_MS : SLIDING_PAUSE_MS);
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("pin").addEventListener("click", () => document.body.dataset.state === "refused" || pin(settings()));
byId("unpin").addEventListener("click", () => pin(null));
byId("restart").addEventListener("click", () => {
  form.reset();
  changed(0);
});
byId("hour").addEventListener("input", ({ target }) => goTo(target.valueAsNumber));
byId("outage").addEventListener("click", () => {
  play(false);
  goTo(timeline.outageHours.find((hour) => hour > byId("hour").valueAsNumber) ?? timeline.outageHours[0]);
});
byId("play").addEventListener("click", () => play(!timeline.isPlaying));
setInterval(() => {
  const slider = byId("hour");
  if (timeline.isPlaying && timeline.settings && !timeline.isBusy) goTo((slider.valueAsNumber + 1) % (Number(slider.max) + 1));
}, FRAME_MS);
for (const button of document.querySelectorAll("[data-fetch]")) button.addEventListener("click", () => download(button));

const kept = JSON.parse(sessionStorage.getItem(STORE));
for (const field of kept ? fields : []) {
  field.value = kept.settings[field.name];
  moveSlider(field);
}
baseline = kept?.baseline ?? null;
byId("unpin").hidden = !baseline;
changed(0);
