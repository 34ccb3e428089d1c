// A JupyterLab extension that presents a notebook as slides. It imports nothing, so it needs no build.
(() => {
  const WIDGET = "application/vnd.jupyter.widget-view+json";
  const CLICKER = { PageDown: 1, PageUp: -1 };
  const ARROWS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
  const styles = new URL("slides.css", document.currentScript.src);

  // What is on the screen after each key press. The slide types are those of the static decks.
  function stepsOf(notebook) {
    const steps = [];
    for (const cell of notebook.widgets) {
      const isHeading = cell.model.type == "markdown" && cell.model.sharedModel.source.startsWith("#");
      const kind = cell.model.getMetadata("slideshow")?.slide_type ?? (isHeading ? "slide" : "");
      const last = steps.at(-1);
      if (kind == "skip" || kind == "notes") continue;
      if (!last || kind == "slide" || kind == "subslide")
        steps.push({ slide: (last?.slide ?? 0) + 1, cells: [cell] });
      else if (kind == "fragment") steps.push({ slide: last.slide, cells: [...last.cells, cell] });
      else last.cells.push(cell);
    }
    return steps;
  }

  function present(app, panel) {
    const notebook = panel.content;
    const steps = stepsOf(notebook);
    if (!steps.length || document.querySelector(".lmcourse-slides")) return;
    const ending = new AbortController();
    const config = notebook.notebookConfig;
    const bar = document.createElement("nav");
    const number = document.createElement("output");
    const page = notebook.node.querySelector(".jp-WindowedPanel-outer");
    const folded = notebook.widgets.filter((cell) => cell.inputHidden || cell.model.sharedModel.source.startsWith("# @title"));
    let at = 0;

    function go(step) {
      fold();
      at = Math.max(0, Math.min(step, steps.length - 1));
      const { slide, cells } = steps[at];
      for (const cell of notebook.widgets) cell.toggleClass("lmcourse-shown", cells.includes(cell));
      number.textContent = `${slide} / ${steps.at(-1).slide}`;
      notebook.deselectAll();
      notebook.mode = "command";
      bar.focus();
      page.scrollTop = 0;
      fit();
    }

    function fold() {
      for (const cell of folded) cell.inputHidden = true;
    }

    // The slide's code from this cell on, so that a change reaches the figure under it.
    function run(first) {
      const { cells } = steps.findLast(({ slide }) => slide == steps[at].slide);
      const chosen = cells.slice(Math.max(0, cells.indexOf(first))).filter((cell) => cell.model.type == "code");
      if (!chosen.length) return;
      notebook.activeCellIndex = notebook.widgets.indexOf(chosen[0]);
      notebook.deselectAll();
      chosen.forEach((cell) => notebook.select(cell));
      app.commands.execute("notebook:run-cell");
      go(at);
    }

    // If a slide is too tall, its picture gives up the room.
    function fit() {
      bar.classList.toggle("lmcourse-unfolded", folded.some((cell) => !cell.inputHidden));
      panel.node.style.removeProperty("--lmcourse-tallest");
      const picture = page.querySelector(".lmcourse-shown .jp-OutputArea img");
      const over = page.scrollHeight - page.clientHeight;
      if (!picture || over <= 0) return;
      const height = Math.max(picture.height - over - 1, picture.height / 3);
      panel.node.style.setProperty("--lmcourse-tallest", `${height}px`);
    }

    function leave() {
      ending.abort();
      watcher.disconnect();
      fold();
      bar.remove();
      panel.removeClass("lmcourse-slides");
      panel.update(); // Or the notebook and its toolbar would keep the whole screen's layout.
      notebook.notebookConfig = config;
      notebook.activeCellIndex = notebook.widgets.indexOf(steps[at].cells[0]);
      notebook.scrollToItem(notebook.activeCellIndex, "start");
      panel.activate();
    }

    function onKey(event) {
      if (panel.isDisposed || !panel.isVisible) return leave();
      const { key, target, shiftKey } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(".jp-Dialog")) return;
      const typing = target.matches(":read-write, select");
      const sliding = target.matches("[role=slider]") && key in ARROWS;
      if (key in CLICKER) go(at + CLICKER[key]);
      else if (key == "Enter" && shiftKey) run(steps[at].cells.find((cell) => cell.node.contains(target)));
      else if (key == "Escape") typing || bar.matches(".lmcourse-unfolded") ? go(at) : leave();
      else if (key == " " && target.matches("select")) go(at + (shiftKey ? -1 : 1));
      else if (typing || sliding || /^(Tab|F\d+)$/.test(key)) return;
      else if (key == "Enter" && target.matches("button, a, summary")) return;
      else if (key == " ") go(at + (shiftKey ? -1 : 1));
      else if (key in ARROWS) go(at + ARROWS[key]);
      else if (key == "Home" || key == "End") go(key == "Home" ? 0 : Infinity);
      // Any other key is dropped: Jupyter would take it to cut, add or change a cell.
      event.preventDefault();
      event.stopImmediatePropagation();
    }

    const button = (sign, title, onclick) =>
      Object.assign(document.createElement("button"), { textContent: sign, title, onclick });
    bar.tabIndex = -1;
    bar.append(
      button("Fold", "Fold the code again", () => go(at)),
      button("Run", "Run this slide's code", () => run()),
      button("‹", "Previous slide", () => go(at - 1)),
      number,
      button("›", "Next slide", () => go(at + 1)),
      button("×", "Leave the slides", leave),
    );
    for (const cell of notebook.widgets) cell.toggleClass("lmcourse-folds", folded.includes(cell));
    notebook.notebookConfig = { ...config, windowingMode: "none" };
    panel.addClass("lmcourse-slides");
    panel.node.append(bar);
    // Unfolded code and new output change the slide's height.
    const watcher = new ResizeObserver(() => requestAnimationFrame(fit));
    for (const part of notebook.node.querySelectorAll(".jp-Cell-inputWrapper, .jp-Cell-outputWrapper"))
      watcher.observe(part);
    const listening = { capture: true, signal: ending.signal };
    addEventListener("keydown", onKey, listening);
    addEventListener("resize", fit, listening);
    page.addEventListener("load", fit, listening);
    // Run All Cells leaves the last cell selected, which is no wish to start at the end.
    const chosen = notebook.activeCellIndex % (notebook.widgets.length - 1 || 1);
    go(steps.findLastIndex(({ cells }) => notebook.widgets.indexOf(cells.at(-1)) < chosen) + 1);
  }

  // A saved widget has no model in a new kernel. Its output holds a still picture too, so show that.
  function showStills(app) {
    for (const node of document.querySelectorAll(".jp-OutputArea-output.jupyter-widgets")) {
      if (!node.textContent.includes("model not found")) continue;
      const cells = [...app.shell.widgets("main")].flatMap((panel) => panel.content?.widgets ?? []);
      const area = cells.find((cell) => cell.outputArea && cell.node.contains(node))?.outputArea;
      const i = area?.widgets.findIndex((output) => output.node.contains(node)) ?? -1;
      if (i < 0) continue;
      const output = area.model.get(i).toJSON();
      const { [WIDGET]: _, ...data } = output.data;
      if ("image/png" in data) area.model.set(i, { ...output, data });
      else if (!Object.keys(data).length) area.widgets[i].hide(); // A progress bar.
    }
  }

  function activate(app) {
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: styles }));
    app.commands.addCommand("lmcourse:present", {
      label: "Present",
      caption: "Show this notebook as slides",
      execute: () => app.shell.currentWidget?.content?.notebookConfig && present(app, app.shell.currentWidget),
    });
    new MutationObserver(() => showStills(app)).observe(document.body, { childList: true, subtree: true });
  }

  const plugin = { id: "lmcourse-slides:plugin", autoStart: true, activate };
  (window._JUPYTERLAB ??= {})["lmcourse-slides"] = { init() {}, get: async () => () => plugin };
})();
