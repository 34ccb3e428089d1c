// explore.merges. A piece is a string with one character for each of its bytes.
function start({ merges, stops, sentence }) {
  const ranks = new Map(merges.map((pair, rank) => [JSON.stringify(pair), rank]));
  const madeAt = new Map(merges.map((pair, rank) => [pair.join(""), rank]));
  const counted = (n) => n.toLocaleString("en");

  function cut(run, count) {
    const pieces = Array.from(new TextEncoder().encode(run), (byte) => String.fromCharCode(byte));
    for (;;) {
      const turns = pieces.slice(1).map((piece, i) => ranks.get(JSON.stringify([pieces[i], piece])) ?? count);
      const first = Math.min(count, ...turns), i = turns.indexOf(first);
      if (first == count) return pieces;
      pieces.splice(i, 2, pieces[i] + pieces[i + 1]);
    }
  }

  function nameOf(piece) {
    const bytes = Uint8Array.from(piece, (letter) => letter.charCodeAt(0)), text = new TextDecoder().decode(bytes);
    if (!/[\ufffd\p{C}]/u.test(text)) return text.replaceAll(" ", "▁");
    const shown = (byte) => byte == 32 ? "▁" : byte > 32 && byte < 127 ? String.fromCharCode(byte)
      : `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`;
    return Array.from(bytes, shown).join("");
  }

  function draw({ typed, stop, asCorpus }) {
    const words = typedTokens(typed), count = stops[stop];
    if (!words.length) throw new Refusal("Type a sentence, in any language.");
    const written = asCorpus ? words.join(" ") : typed;
    const pieces = ` ${written}`.match(/ ?[^ <]{1,63}| ?<| /gu).flatMap((run) => cut(run, count));
    const kind = (piece) => (piece.length == 1 ? "byte" : madeAt.get(piece) >= stops[stop - 1] ? "new" : "merged");
    const boxes = pieces.map((piece) => make("span", { className: kind(piece), role: "listitem" }, nameOf(piece)));
    const picture = make("div", {}, make("b", {}, `merges: ${counted(count)}, tokens: ${counted(pieces.length)}`),
      make("div", { className: "pieces", role: "list" }, ...boxes));
    const caption = `The vocabulary has ${counted(258 + count)} entries. Here there are ` +
      `${(pieces.length / [...written].length).toFixed(2)} tokens for each character. Grey tokens are single ` +
      "bytes. Outlined tokens are new since the slider's previous position.";
    return { picture, caption };
  }

  const controls = {
    typed: { label: "sentence", kind: "text", value: sentence },
    stop: { label: "merges", kind: "range", options: stops.map(counted), value: stops.indexOf(200) },
    asCorpus: { label: "lower case, split punctuation", kind: "checkbox", value: 1 },
  };
  return { controls, draw };
}
