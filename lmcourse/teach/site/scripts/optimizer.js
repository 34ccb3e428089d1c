// explore.be_the_optimizer. phi[event][word][feature] is 1 where the feature is active.
function start({ names, phi, targets, rate, reach }) {
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const observed = names.map((_, i) => sum(phi.map((event, n) => event[targets[n]][i])));
  const listed = (values) => names.map((_, i) => values[i]);

  function measure(w) {
    const q = phi.map((event) => {
      const weights = event.map((active) => Math.exp(sum(active.map((on, i) => on * w[i]))));
      return weights.map((weight) => weight / sum(weights));
    });
    const expected = names.map((_, i) => sum(phi.flatMap((event, n) => event.map((on, y) => q[n][y] * on[i]))));
    const gradient = expected.map((count, i) => (count - observed[i]) / phi.length);
    return { expected, gradient, loss: -sum(q.map((probs, n) => Math.log(probs[targets[n]]))) / phi.length };
  }

  function step(w) {
    const { gradient } = measure(w);
    return w.map((weight, i) => Math.max(-reach, Math.min(reach, weight - rate * gradient[i])));
  }

  function solve() {
    let w = names.map(() => 0);
    for (let i = 0; i < 2000; i++) w = step(w);
    return w;
  }

  function draw(values) {
    const w = listed(values);
    const { expected, gradient, loss } = measure(w);
    const most = Math.max(9, ...expected);
    const place = (weight) => (100 * (weight + reach)) / (2 * reach);
    const rows = names.map((name, i) => {
      const [from, to] = [w[i], w[i] - 15 * gradient[i]].map((weight) => Math.max(0, Math.min(100, place(weight))));
      const way = Math.abs(expected[i] - observed[i]) < 0.05 ? "stay" : to > from ? "raise" : "lower";
      const track = make("div", { className: `track ${way}`, role: "img", ariaLabel: way }, make("i"), make("b"));
      track.style.cssText = `--at: ${from}%; --left: ${Math.min(from, to)}%; --width: ${Math.abs(to - from)}%`;
      const counts = make("td", {},
        bar(`observed ${observed[i].toFixed(2)}`, observed[i] / most, "#6655cc"),
        bar(`expected ${expected[i].toFixed(2)}`, expected[i] / most, "#cc6677"));
      return make("tr", {}, make("th", { scope: "row" }, name), counts, make("td", {}, track));
    });
    const head = ["feature", "counts", "weight, and minus its gradient"].map((text) => make("th", {}, text));
    const gap = Math.max(...expected.map((count, i) => Math.abs(count - observed[i])));
    const verdict = gap < 0.05 ? "The counts match." : `The largest difference is ${gap.toFixed(2)}.`;
    const picture = make("table", { className: "features" }, make("tr", {}, ...head), ...rows);
    return { picture, caption: `J = ${loss.toFixed(4)}. ${verdict}` };
  }

  const slider = (label) => ({ label, kind: "range", min: -reach, max: reach, step: 0.02, value: 0 });
  const buttons = { Step: (values) => step(listed(values)), Solve: solve, Reset: () => names.map(() => 0) };
  return { controls: { ...names.map(slider) }, buttons, draw };
}
