// An explorer that shows the frames that frames.py drew, one for each setting of its controls.
const folder = new URL(".", document.currentScript.src);

function start({ controls, frames, buttons = {} }, box) {
  const still = box.querySelector("img");
  const frameOf = (values) => controls.reduce((n, { options }, k) => n * options.length + values[k], 0);
  const entries = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));

  async function draw(values) {
    const i = frameOf(values);
    const picture = Object.assign(still.cloneNode(), { src: new URL(`${i}.webp`, folder), alt: frames[i].alt });
    await picture.decode().catch(() => Promise.reject(new Refusal("That picture did not load.")));
    return { picture, caption: frames[i].caption };
  }

  return {
    controls: entries(controls, (control) => ({ ...control, value: control.at })),
    buttons: entries(buttons, (leadsTo) => (values) => leadsTo[frameOf(values)]),
    draw,
    note: "This page has a few chosen settings. In the notebook, every control is live.",
  };
}
