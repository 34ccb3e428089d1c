// Buttons that copy commands, formulas on a narrow page, and formulas for a screen reader.
addEventListener("DOMContentLoaded", () => {
  for (const commands of document.querySelectorAll("#start pre")) {
    const button = make("button", { className: "copy", textContent: "Copy" });
    button.onclick = () => {
      getSelection().selectAllChildren(commands);
      navigator.clipboard?.writeText(commands.textContent).then(() => (button.textContent = "Copied"));
    };
    commands.after(button);
  }

  // A line may otherwise break between a formula and its full stop.
  for (const formula of document.querySelectorAll("article span.math")) {
    const text = formula.nextSibling;
    if (!/^[.,;:?)]/.test(text?.data ?? "")) continue;
    const both = make("span", { className: "unbroken" });
    text.splitText(1);
    formula.before(both);
    both.append(formula, text);
  }
  // Under three quarters of its size a formula's subscripts cannot be read, so it scrolls.
  window.MathJax?.startup?.promise?.then(() => {
    for (const svg of document.querySelectorAll("article mjx-container > svg"))
      svg.style.minWidth = `calc(0.75 * ${svg.getAttribute("width")})`;
    // The name of a heading or a link leaves out any MathML in it, so there a formula goes as text.
    for (const formula of document.querySelectorAll(":is(h1, h2, h3, h4, a, summary) mjx-container")) {
      const math = formula.querySelector("math").cloneNode(true);
      math.querySelectorAll("msqrt").forEach((root) => root.prepend("the square root of "));
      Object.assign(formula, { role: "img", ariaLabel: math.textContent });
    }
  });
});
