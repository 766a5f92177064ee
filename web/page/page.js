// Sends the scenario and the controls' settings to the engine, and shows what comes back. It works out no figure itself.
// `transport.js` reaches the engine, which is in a server or in this browser's workers.

import * as editor from "./editor.js";
import * as link from "./link.js";
import * as timeline from "./timeline.js";
import * as engine from "./transport.js";

const SLIDING_PAUSE_MS = 30;
const TYPING_PAUSE_MS = 400;
// Drafts that came faster would only flicker.
const MIN_DRAFT_GAP_MS = 150;

const byId = (id) => document.getElementById(id);
const form = byId("controls");
const phone = matchMedia("(max-width: 600px)");
const fields = () => [...form.querySelectorAll("[name]")];
const fieldNamed = (name) => fields().find((field) => field.name === name);
const near = (field, selector) => field.closest(".control").querySelector(selector);
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

// The page's first scenario, the starters and the limit on a file, as the engine gives them.
let given;
// A source is a file's name and text, with the ids of its traces. Settings hold only the controls that were moved.
let now;
let baseline = null;
// The source that the controls belong to, and what the engine said of it.
let opened = null;
// The name that the last answer gave for a download.
let fileName = "scenario.toml";
let lastMoved = null;
// Aborting it ends the work on the settings that were last sent.
let asking = new AbortController();
let pause;

function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

// The engine has escaped all that a user wrote.
function show(element, html) {
  element.innerHTML = html;
  element.hidden = !html;
}

function setState(state, status) {
  document.body.dataset.state = state;
  byId("status").textContent = status;
  byId("status").ariaBusy = state === "draft" || state === "stale";
  // Only settings that have an answer can be a baseline.
  byId("pin").disabled = state !== "draft" && state !== "final";
}

function showProblem(problem) {
  const html = problem.html ?? "The page met a fault of its own. Load it again.";
  if (!problem.html) console.error(problem);
  const isOpen = opened?.source === now.source;
  const field = fieldNamed(problem.control ?? (isOpen && problem.html && !problem.is_transport ? lastMoved : null));
  show(byId("error"), html);
  if (field) {
    byId("error").prepend(`${near(field, ".words").textContent}: `);
    field.ariaInvalid = true;
    show(near(field, ".fault"), html);
  } else if (!isOpen && !problem.is_transport) {
    if (problem.line) byId("error").prepend(`Line ${problem.line}: `);
    const wasHidden = byId("editor").hidden;
    setEditing(true);
    editor.markFault(problem.line, html, wasHidden);
  }
}

function clearProblem() {
  show(byId("error"), "");
  editor.markFault(null);
  for (const field of fields()) {
    field.ariaInvalid = false;
    show(near(field, ".fault"), "");
  }
}

function showSettings() {
  for (const field of fields()) {
    field.value = now.settings[field.name] ?? field.dataset.start;
    moveSlider(field);
  }
}

function moveSlider(field) {
  if (field.type === "text" && Number.isFinite(Number(field.value))) near(field, "[type=range]").value = field.value;
}

function showBaseline() {
  byId("unpin").hidden = !baseline;
  for (const field of fields()) {
    const was = baseline?.shown[field.name] ?? field.value;
    say(near(field, ".pinned"), was === field.value ? "" : `Baseline: ${was}`);
  }
}

// Makes the controls of the present source. A setting gives way where the text now has another value for it.
async function open(signal) {
  const source = now.source;
  const description = await engine.ask("open", source, signal);
  signal.throwIfAborted();
  const startsBefore = new Map(opened ? fields().map((field) => [field.name, field.dataset.start]) : []);
  show(form, description.controls);
  form.hidden = !byId("editor").hidden;
  for (const name of Object.keys(now.settings)) {
    const start = fieldNamed(name)?.dataset.start;
    if (start === undefined && !opened) say(byId("notice"), `The link sets ${name}, which this scenario lacks. That was left out.`);
    if (start === undefined || (startsBefore.get(name) ?? start) !== start) delete now.settings[name];
  }
  opened = { source, hasHours: description.has_hours };
  byId("title").textContent = description.title;
  document.title = `${description.title}: cardhour`;
  showSettings();
  showBaseline();
}

function showAnswer(answer) {
  const { about, ...panels } = answer.panels;
  byId("about").innerHTML = about;
  for (const [id, html] of Object.entries(panels)) byId(id).innerHTML = html;
  fileName = answer.file;
  const beside = Object.keys(now.source.files).length ? ", and keep it beside its traces" : "";
  byId("command-note").textContent = answer.needs_download
    ? `Download the scenario${beside}. This command then gives the same figures:`
    : "This command gives the same figures:";
  byId("command").textContent = answer.command;
  byId("bar").value = answer.all_runs ? answer.runs / answer.all_runs : 1;
  if (answer.next_runs === null) setState("final", answer.all_runs ? `All ${answer.runs} runs are in.` : "The answer is in.");
  else if (answer.runs < answer.all_runs) setState("draft", `Draft from ${answer.runs} of ${answer.all_runs} runs…`);
  else setState("draft", "Now trying other list prices…");
}

async function ask(signal) {
  try {
    if (opened?.source !== now.source) await open(signal);
    const layout = phone.matches ? "phone" : "page";
    const setup = structuredClone(now);
    const question = { now: setup, baseline: baseline?.setup, layout };
    const answerOn = await engine.prepare(question, signal);
    let shownAt = null;
    for (let runs = 0; runs !== null; ) {
      const answer = await answerOn(runs);
      signal.throwIfAborted();
      runs = answer.next_runs;
      if (shownAt === null) {
        clearProblem();
        timeline.follow(opened.hasHours ? { now: setup, layout } : null, signal);
      }
      if (shownAt === null || answer.runs === answer.all_runs || performance.now() - shownAt >= MIN_DRAFT_GAP_MS) {
        showAnswer(answer);
        shownAt = performance.now();
      }
    }
  } catch (problem) {
    if (signal.aborted) return;
    if (problem.is_baseline) {
      show(byId("notice"), `The baseline was unpinned, since it can no longer be run. ${problem.html}`);
      return pin(null);
    }
    clearProblem();
    showProblem(problem);
    setState("refused", "No answer for these settings.");
  }
}

function changed(pauseMs) {
  asking.abort();
  asking = new AbortController();
  timeline.markStale();
  setState("stale", "Working…");
  byId("bar").value = 0;
  say(byId("link-note"), "");
  const starter = given.starters.find(({ source }) => isSame(source, now.source));
  byId("starter").value = starter?.name ?? "";
  showBaseline();
  link.keepInAddress(describeLink);
  clearTimeout(pause);
  pause = setTimeout(ask, pauseMs, asking.signal);
}

// With `isWhole`, the link holds the scenario even if it is the page's first, so that it works on any other page.
function describeLink(isWhole) {
  const starter = given.starters.find(({ source }) => isSame(source, now.source))?.name;
  const isImplied = !isWhole && isSame(now.source, given.source);
  return { starter: isImplied ? null : starter, source: starter || isImplied ? null : now.source, settings: now.settings, baseline };
}

// Begins again with another scenario.
function begin(source, settings = {}, pinned = null) {
  now = { source, settings };
  baseline = pinned;
  opened = lastMoved = null;
  form.replaceChildren();
  editor.setText(source.text);
  timeline.rewind();
  changed(0);
}

async function beginFromAddress() {
  say(byId("notice"), "");
  try {
    const { starter, source, settings, baseline: pinned } = await link.read(location.hash);
    const named = given.starters.find(({ name }) => name === starter?.toLowerCase());
    if (starter && !named) throw new Error(`there is no starter called ${starter}`);
    begin(source ?? named?.source ?? given.source, settings, pinned);
  } catch (problem) {
    say(byId("notice"), `This link could not be read (${problem.message}), so the page shows its first scenario. Ask for the link again.`);
    begin(given.source);
  }
}

function pin(to) {
  baseline = to;
  changed(0);
}

function setEditing(isEditing) {
  if (byId("editor").hidden === isEditing) form.parentElement.scrollTop = 0;
  byId("edit").ariaPressed = isEditing;
  byId("editor").hidden = !isEditing;
  form.hidden = isEditing;
}

// The browser's Back button then undoes a step that would otherwise lose the user's edits.
async function beginWith(source) {
  await link.addToHistory(describeLink);
  begin(source);
}

async function takeFiles(files) {
  const scenarios = [];
  const traces = {};
  try {
    for (const file of files) {
      if (file.size > given.max_dropped_bytes) {
        const most = given.max_dropped_bytes / 1e6;
        return say(byId("notice"), `${file.name} is larger than the page's limit of ${most} MB. Use the cardhour command for it.`);
      }
      const { text, id } = await engine.takeFile(file);
      if (id) traces[file.name] = id;
      else scenarios.push({ name: file.name, text });
    }
  } catch (problem) {
    return show(byId("notice"), problem.html ?? "That could not be read. Drop files, and not a folder.");
  }
  if (scenarios.length > 1) return say(byId("notice"), "Those are several scenarios. Drop one, with its traces.");
  const kept = Object.entries(now.source.files).filter(([name]) => !(name in traces));
  const source = { ...(scenarios[0] ?? now.source), files: { ...Object.fromEntries(kept), ...traces } };
  const unused = Object.keys(traces).find((name) => !source.text.toLowerCase().includes(name.toLowerCase()));
  say(byId("notice"), unused ? `The scenario does not name ${unused} yet. Drop one that does, or give a tenant trace = "${unused}".` : "");
  if (scenarios.length) return beginWith(source);
  now.source = source;
  changed(0);
}

async function download(button) {
  // A disabled button would lose the keyboard's focus.
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  const isReport = button.dataset.download === "report";
  // Text that has a fault is still the user's work.
  const isAsTyped = !isReport && opened?.source !== now.source;
  try {
    const content = isAsTyped ? now.source.text : await engine.ask(button.dataset.download, structuredClone(now));
    const href = URL.createObjectURL(new Blob([content], { type: isReport ? "text/html" : "application/toml" }));
    const name = isReport ? fileName.replace(/-changed\.toml$/, "-report.html") : fileName;
    Object.assign(document.createElement("a"), { href, download: name }).click();
  } catch (problem) {
    showProblem(problem);
    byId("error").scrollIntoView();
  }
  button.ariaBusy = false;
}

async function copyLink() {
  const address = await link.write(describeLink(true));
  const traces = Object.keys(now.source.files).length ? " It holds no trace, so pass those on too." : "";
  // Only a page from https or from this machine may use the clipboard.
  const isCopied = await navigator.clipboard?.writeText(address).then(() => true, () => false);
  say(byId("link-note"), `${isCopied ? "Copied" : "Copy this"}: ${address}${traces && `\n${traces}`}`);
}

function listen() {
  form.addEventListener("input", ({ target }) => {
    const field = near(target, "[name]");
    if (target.type === "range") field.value = target.value;
    else moveSlider(field);
    lastMoved = field.name;
    if (field.value === field.dataset.start) delete now.settings[field.name];
    else now.settings[field.name] = field.value;
    changed(target.type === "text" ? TYPING_PAUSE_MS : SLIDING_PAUSE_MS);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  editor.onEdit((text) => {
    now.source = { ...now.source, text };
    lastMoved = null;
    changed(TYPING_PAUSE_MS);
  });
  byId("edit").addEventListener("click", () => setEditing(byId("editor").hidden));
  byId("pin").addEventListener("click", () => {
    pin({ setup: structuredClone(now), shown: Object.fromEntries(fields().map((field) => [field.name, field.value])) });
    byId("unpin").focus();
  });
  byId("unpin").addEventListener("click", () => {
    pin(null);
    byId("restart").focus();
  });
  byId("restart").addEventListener("click", () => {
    now.settings = {};
    showSettings();
    changed(0);
  });
  byId("starter").addEventListener("change", ({ target }) => {
    say(byId("notice"), "");
    beginWith(given.starters.find(({ name }) => name === target.value)?.source ?? given.source);
  });
  byId("choose").addEventListener("click", () => byId("files").click());
  byId("files").addEventListener("change", ({ target }) => takeFiles([...target.files]).then(() => (target.value = "")));
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    takeFiles([...event.dataTransfer.files]);
  });
  // As a plain link it would replace the address that holds the settings.
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    byId("results").focus();
  });
  addEventListener("hashchange", beginFromAddress);
  phone.addEventListener("change", () => changed(0));
  byId("link").addEventListener("click", copyLink);
  for (const button of document.querySelectorAll("[data-download]")) button.addEventListener("click", () => download(button));
}

byId("needs").hidden = true;
try {
  given = await engine.ask("start", null);
  const own = new Option("Your own", "");
  own.hidden = given.starters.some(({ source }) => isSame(source, given.source));
  byId("starter").append(own, ...given.starters.map(({ name }) => new Option(`Starter: ${name}`, name)));
  listen();
  await beginFromAddress();
} catch (problem) {
  show(byId("error"), problem.html ?? "The page could not start. It needs a browser from 2023 or later.");
  setState("refused", "Not loaded.");
}
