// What every explorer shares: its controls, and loading its script when it comes into view.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class Refusal extends Error {} // Of what was typed. Its message takes the picture's place.

// An explorer's script ends by calling this. `start(data, box)` gives an object with these:
//   controls  by name, each with a label, a kind and a value. With `options`, the value is an index.
//   buttons   by label, each a function from the values to those that it changes.
//   draw      a function from the values to a picture, which is an element, and a caption.
//   note      how it differs from the notebook's explorer, if it does.
async function explore(script, start, data) {
  const box = script.parentElement;
  const { controls, buttons = {}, draw, note } = start(await unpack(data), box);
  const values = Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value]));
  const stage = box.querySelector(".wide");
  const caption = make("p", { role: "status" });
  const refreshers = [];
  let latest = 0;

  // The picture and its caption change together, however slowly the picture comes.
  async function set(changes) {
    const turn = ++latest;
    Object.assign(values, changes);
    refreshers.forEach((refresh) => refresh());
    box.ariaBusy = true;
    let drawn;
    try {
      drawn = await draw({ ...values });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      drawn = { picture: "", caption: error.message };
    }
    if (turn != latest) return;
    stage.replaceChildren(drawn.picture);
    caption.textContent = drawn.caption;
    box.ariaBusy = false;
  }

  function knob([name, { label, kind, options, min = 0, max = options?.length - 1, step = 1 }]) {
    const input = kind == "select" ? make("select") : make("input", { type: kind });
    const readout = make("span", { className: "readout", ariaHidden: true });
    if (kind == "select") input.append(...options.map((text, i) => new Option(text, i)));
    if (kind == "range") Object.assign(input, { min, max, step });
    if (kind == "text") Object.assign(input, { autocapitalize: "off", spellcheck: false });
    input.ariaLabel = label;
    input.oninput = () => set({ [name]: kind == "text" ? input.value : Number(kind == "checkbox" ? input.checked : input.value) });
    refreshers.push(() => {
      if (kind == "checkbox") input.checked = values[name];
      else if (input.value !== String(values[name])) input.value = values[name];
      if (kind == "range")
        input.ariaValueText = readout.textContent = options?.[values[name]] ?? values[name].toFixed(step < 0.1 ? 2 : step < 1 ? 1 : 0);
    });
    return make("label", { className: (max - min) / step > 200 ? "fine" : "" }, make("span", {}, label), input, readout);
  }

  const pressed = ([label, act]) => make("button", { onclick: () => set(act({ ...values })) }, label);
  const knobs = [...Object.entries(controls).map(knob), make("span", {}, ...Object.entries(buttons).map(pressed))];
  box.prepend(make("div", { className: "knobs", onkeydown: window.Reveal && turnTheSlide }, ...knobs));
  if (note && !window.Reveal) box.prepend(make("small", {}, note));
  box.append(caption);
  box.classList.add("mathjax_ignore");
  set({});
}

// In a deck a control keeps its keys, except those with which a speaker turns the slides.
function turnTheSlide(event) {
  const space = event.key == " " && !event.target.matches("[type=text], [type=checkbox]");
  event.stopPropagation();
  if (event.key == "Escape") event.target.blur();
  if (!space && !event.key.startsWith("Page")) return;
  event.preventDefault();
  event.target.blur();
  event.key == "PageUp" || (space && event.shiftKey) ? Reveal.prev() : Reveal.next();
}

// The data, with each packed array in it as a typed array.
async function unpack(data) {
  if (data?.gzip) {
    const bytes = Uint8Array.from(atob(data.gzip), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new window[data.type](await new Response(stream).arrayBuffer());
  }
  for (const [key, part] of Object.entries(data)) if (typeof part == "object" && part) data[key] = await unpack(part);
  return data;
}

// A line of text, over a bar that fills this share of its width.
function bar(text, share, color) {
  const line = make("div", { className: "bar" }, text);
  line.style.cssText = `--share: ${100 * Math.max(0, share)}%; --color: ${color}`;
  return line;
}

addEventListener("DOMContentLoaded", () => {
  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      const onerror = () => target.append(make("p", { role: "status" }, "The controls did not load."));
      target.append(make("script", { src: target.dataset.script, onerror }));
    }
  });
  document.querySelectorAll(".explorer").forEach((box) => watcher.observe(box));
});
