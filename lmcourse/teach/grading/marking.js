// Each box is saved by itself, with what this page last saw in it. Saves go one at a time.
let queue = Promise.resolve();
const boxes = [...document.querySelectorAll("form.mark [data-seen]")];
const unsaved = new Set();

async function save(box, known) {
  if (known != box.clashes) return; // It was asked for before the marker was told of a clash.
  const typed = box.value;
  const body = new URLSearchParams(new FormData(box.form));
  const ours = { field: box.dataset.field, seen: box.dataset.seen, typed };
  for (const [name, value] of Object.entries(ours)) body.set(name, value);
  const reply = await fetch(location.href, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: "The server did not take it. Press Save to try again." }));
  box.dataset.seen = reply.now ?? box.dataset.seen;
  const saved = "now" in reply && !reply.error;
  if ("now" in reply && !saved) box.clashes += 1;
  box.dataset.error = saved ? "" : `Not saved. ${reply.error ?? "Load the page again."}`;
  if (saved && box.value == typed) {
    box.value = reply.now;
    unsaved.delete(box);
  }
  tell(box.form);
}

function tell(form) {
  const own = boxes.filter((box) => box.form == form);
  const errors = own.map((box) => box.dataset.error).filter(Boolean);
  const note = form.querySelector("output");
  note.textContent = errors.join(" ") || (own.some((box) => unsaved.has(box)) ? "" : "Saved");
  note.className = errors.length ? "failed" : "";
}

function send(box) {
  unsaved.add(box);
  const known = box.clashes;
  queue = queue.then(() => save(box, known));
}

for (const box of boxes) {
  Object.assign(box, { value: box.dataset.seen, clashes: 0 });
  box.addEventListener("input", () => {
    unsaved.add(box);
    tell(box.form);
  });
  box.addEventListener("change", () => send(box));
}
for (const form of document.querySelectorAll("form.mark")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const own = boxes.filter((box) => box.form == form);
    const waiting = own.filter((box) => unsaved.has(box));
    const again = own.slice(0, 1).filter((mark) => mark.value); // The same mark confirms it.
    (waiting.length ? waiting : again).forEach(send);
  });
}
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && location.reload());
