// What was typed, cut as `typed_tokens` cuts it by the rules of lmcourse/text/tokens.py.
const START = "<s>", STOP = "</s>", UNK = "<unk>";
const TITLES = "mrs?|ms|messrs|dr|st|jr|sr|gen|gov|sen|rep|col|lt|sgt|capt|prof|rev|hon|vs";
const WORD = new RegExp(
  String.raw`^(?:(?:\p{L}\.){2,}|(?:${TITLES.replace(/[a-z]/g, (c) => `[${c}${c.toUpperCase()}]`)})\.|No\.(?=\p{Nd})` +
    String.raw`|\p{Nd}+(?:[.,:]\p{Nd}+)+|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['\u200c\u200d][\p{L}\p{M}]+)*|\.{3,})`, "u");

function typedTokens(typed) {
  if (typed.length > 2000) throw new Refusal(`That is ${typed.length.toLocaleString("en")} characters. Keep to 2,000.`);
  const plain = typed.replace(/[\u2018\u2019\u201a\u02bc]/g, "'").replace(/[\u201c-\u201e]/g, '"')
    .replace(/[\ufeff\u200b\u00ad]/g, "").replaceAll("\u2026", "...").normalize("NFC").replaceAll("--", "\u2014");
  const tokens = [];
  for (let rest of plain.split(/[\s\0-\x1f]+/)) {
    const isMarker = [START, STOP, UNK].includes(rest);
    while (rest) {
      const token = isMarker ? rest : rest.match(WORD)?.[0] ?? new Intl.Segmenter().segment(rest).containing(0).segment;
      tokens.push(token.toLowerCase());
      rest = rest.slice(token.length);
    }
  }
  return tokens;
}
