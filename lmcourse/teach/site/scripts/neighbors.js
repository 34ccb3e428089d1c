// explore.neighbors, from a table of every word's nearest neighbours.
function start({ words, nearest, hundredths }) {
  const count = nearest.length / words.length;

  function draw({ typed }) {
    const tokens = typedTokens(typed);
    if (tokens.length != 1) throw new Refusal("Type one word, such as 'france'.");
    const [word] = tokens, id = words.indexOf(word);
    if (id < 0) throw new Refusal(`'${word}' is not in the vocabulary. Try another.`);
    const bars = Array.from({ length: count }, (_, k) => {
      const cosine = hundredths[id * count + k] / 100;
      return bar(`${cosine.toFixed(2)} ${words[nearest[id * count + k]]}`, cosine, "#6655cc");
    });
    const picture = make("div", { className: "ranking" }, make("b", {}, `nearest to ${word}, by cosine similarity`), ...bars);
    const [rank, size] = [id - 1, words.length - 2].map((n) => n.toLocaleString("en"));
    return { picture, caption: id > 1 ? `'${word}' is number ${rank} of ${size} words by frequency.` : `${word} is not a word.` };
  }

  return { controls: { typed: { label: "word", kind: "text", value: "france" } }, draw };
}
