// NGramLM and the default RNNLM. Each makes a reader: a function that takes the id of one more
// word, beginning with that of <s>, which is `size`, and gives the next word's probabilities.
function ngramModel({ levels }, size) {
  const summed = (steps) => { let total = 0; return Float64Array.from(steps, (step) => (total += step)); };
  const tables = levels.map((level) => ({ ...level, contexts: summed(level.contexts), grams: summed(level.grams) }));

  function firstFrom(keys, key) {
    let [low, high] = [0, keys.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      keys[middle] < key ? (low = middle + 1) : (high = middle);
    }
    return low;
  }

  function probsAfter(ids) {
    let probs = new Float64Array(size).fill(1 / size), x = 0;
    for (const [width, { contexts, grams, shares, leftovers }] of tables.entries()) {
      const key = width && x * (size + 1) + (ids.at(-width) ?? size);
      x = firstFrom(contexts, key);
      if (contexts[x] !== key) break; // Never seen, and so nor is any longer context.
      probs = probs.map((p) => p * leftovers[x]);
      for (let i = firstFrom(grams, x * size); grams[i] < (x + 1) * size; i++) probs[grams[i] % size] += shares[i];
    }
    return probs;
  }

  return (ids = []) => (id) => probsAfter((ids = [...ids, id]));
}

function lstmModel(weights, size) {
  const { E, edges } = weights, d = E.length / (size + 1), hidden = weights["cell.bias_ih_l0"].length / 4;
  const sigmoid = (a) => 1 / (1 + Math.exp(-a));

  function affine(matrix, x, bias) {
    return Float64Array.from(bias, (total, row) => {
      for (let j = 0; j < x.length; j++) total += matrix[row * x.length + j] * x[j];
      return total;
    });
  }

  function softmax(logits) {
    const top = Math.max(...logits), raised = Array.from(logits, (logit) => Math.exp(logit - top));
    const total = raised.reduce((a, b) => a + b);
    return raised.map((weight) => weight / total);
  }

  function bandedSoftmax(h) {
    const logits = affine(E, h, weights["output.bias"]);
    const first = softmax([...logits.slice(0, edges[1]), ...affine(weights["output.band_vectors"], h, weights["output.band_bias"])]);
    const bands = first.splice(edges[1]);
    return first.concat(...bands.map((share, k) => softmax(logits.slice(edges[k + 1], edges[k + 2])).map((p) => share * p)));
  }

  return (h = new Float64Array(hidden), c = new Float64Array(hidden)) => (id) => {
    const e = E.slice(id * d, (id + 1) * d).map((entry) => 4 * entry);
    const fromWord = affine(weights["cell.weight_ih_l0"], e, weights["cell.bias_ih_l0"]);
    const fromState = affine(weights["cell.weight_hh_l0"], h, weights["cell.bias_hh_l0"]);
    const A = (gate, j) => fromWord[gate * hidden + j] + fromState[gate * hidden + j]; // In the order i, f, g, o.
    c = c.map((old, j) => sigmoid(A(1, j)) * old + sigmoid(A(0, j)) * Math.tanh(A(2, j)));
    h = c.map((cell, j) => sigmoid(A(3, j)) * Math.tanh(cell));
    return bandedSoftmax(affine(weights["project.weight"], [...h, ...e], new Float64Array(d)));
  };
}
