// The scenario's text, with line numbers, and with a fault shown under its line.

const text = document.getElementById("text");
const numbers = document.getElementById("numbers");
const badLine = document.getElementById("bad-line");

// The box is as tall as its text, so that the numbers and the fault scroll with it.
function fit() {
  const lines = text.value.split("\n").length;
  text.rows = lines + 6;
  numbers.textContent = Array.from({ length: lines }, (_, index) => index + 1).join("\n");
}

export function setText(content) {
  text.value = content;
  fit();
}

export function onEdit(listener) {
  text.addEventListener("input", () => {
    fit();
    listener(text.value);
  });
}

// A line of null clears the mark. Scrolling to it while the user types would move the text from under the cursor.
export function markFault(line, html, shouldScroll) {
  text.ariaInvalid = Boolean(html);
  badLine.hidden = !line;
  badLine.firstElementChild.innerHTML = line ? html : "";
  badLine.style.setProperty("--line", line);
  if (line && shouldScroll) badLine.scrollIntoView({ block: "center" });
}
