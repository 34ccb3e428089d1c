// explore.next_words, with the counting models and the LSTM.
function start({ words, models, colors }, box) {
  const names = Object.keys(models), size = words.length;
  const readers = names.map((name) => (models[name].levels ? ngramModel : lstmModel)(models[name], size));
  const percent = (p) => p < 1e-4 ? "<0.01%" : p <= 0.005 ? `${(100 * p).toPrecision(1)}%`
    : p >= 0.995 && p < 1 - 1e-9 ? ">99%" : `${Math.round(100 * p)}%`;

  function atTemperature(probs, temperature) {
    const top = Math.max(...probs), best = probs.indexOf(top);
    const raised = Array.from(probs, (p, y) => (temperature ? (p / top) ** (1 / temperature) : Number(y == best)));
    const total = raised.reduce((a, b) => a + b);
    return raised.map((weight) => weight / total);
  }

  // Each model's probabilities after these words, and its reader, which can go on from there.
  box.predict = (prefix, temperature) => readers.map((reader) => {
    const read = reader(), ids = prefix.map((word) => words.indexOf(words.includes(word) ? word : UNK));
    return { read, probs: atTemperature([size, ...ids].map((id) => read(id)).at(-1), temperature) };
  });

  function sample({ read, probs }, temperature, seed) {
    const drawn = [];
    while (drawn.length < 20) {
      let chance = ((Math.sin(1 + drawn.length + 20 * seed) + 1) * 1e6) % 1; // Enough like chance, and repeatable.
      const y = Math.max(0, probs.findIndex((p) => (chance -= p) < 0));
      if (words[y] == STOP) return drawn;
      drawn.push(words[y]);
      probs = atTemperature(read(y), temperature);
    }
    return [...drawn, "..."];
  }

  function draw({ typed, temperature, writer, seed }) {
    const prefix = typedTokens(typed);
    if (prefix.includes(START) || prefix.includes(STOP))
      throw new Refusal(`Leave out ${START} and ${STOP}. The model adds those markers itself.`);
    if (prefix.length > 60) throw new Refusal(`That is ${prefix.length} tokens. Keep to 60.`);
    const found = box.predict(prefix, temperature);
    const longest = Math.max(...found.map(({ probs }) => Math.max(...probs)));
    const lists = found.map(({ probs }, m) => {
      const top = [...probs.keys()].sort((a, b) => probs[b] - probs[a]).slice(0, 4).filter((y) => probs[y] > 0);
      const bars = top.map((y) => bar(`${percent(probs[y])} ${words[y]}`, probs[y] / longest, colors[names[m]]));
      return make("div", { className: "ranking" }, make("b", {}, names[m]), ...bars);
    });
    const unknown = [...new Set(prefix)].filter((word) => !words.includes(word));
    const named = `'${unknown.slice(0, 3).join("', '")}'${unknown.length > 3 ? " and others" : ""}`;
    const warning = unknown.length ? `The models see ${named} as ${UNK}. ` : "";
    const written = [...prefix, ...sample(found[writer], temperature, seed)].join(" ");
    return {
      picture: make("div", { className: "rankings" }, ...lists),
      caption: `${warning}${names[writer]} at temperature ${temperature.toFixed(1)}: ${written}`,
    };
  }

  const controls = {
    typed: { label: "prefix", kind: "text", value: "we must" },
    temperature: { label: "temperature", kind: "range", max: 3, step: 0.1, value: 1 },
    writer: { label: "sample from", kind: "select", options: names, value: names.length - 1 },
    seed: { label: "seed", kind: "range", max: 99, value: 0 },
  };
  const buttons = { "Sample again": ({ seed }) => ({ seed: (seed + 1) % 100 }) };
  return { controls, buttons, draw, note: "These five models run in this page. The notebook has five more." };
}
