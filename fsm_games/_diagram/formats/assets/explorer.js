// Choosing a state, by a click or by name, to see every way into it and out of it.
const explorer = (() => {
  let diagram = null;
  let chosen = null;

  function take(next) {
    diagram = next;
    choose(null);
    const drawn = diagram.table.states.filter((state) => state.id);
    fill(byId("state-names"), drawn, (parent) => add(parent, "option"), (option, state) => {
      Object.assign(option, { value: state.name, label: state.label });
    });
    for (const state of drawn) byId(state.id)?.classList.add("state");
  }

  function choose(number) {
    chosen = number;
    for (const element of document.querySelectorAll(".way-in, .way-out, .near, .chosen")) {
      element.classList.remove("way-in", "way-out", "near", "chosen");
    }
    document.body.classList.toggle("exploring", number !== null);
    byId("ways").hidden = number === null;
    if (number === null) return;
    const state = diagram.state(number);
    const [into, out] = [state.into, state.out].map((ways) => ways.filter(([row]) => diagram.rows.has(row)));
    diagram.boxes(number)[0]?.classList.add("chosen");
    lightInside(number);
    light(into, "way-in");
    light(out, "way-out");
    write(byId("chosen"), state.label ? `${state.label} (${state.name})` : state.name);
    list("in", into);
    list("out", out);
    if (byId("tabs").offsetParent) document.body.dataset.pane = "rows";
  }

  function lightInside(number) {
    const inside = new Set([number]);
    diagram.table.states.forEach((state, index) => inside.has(state.parent) && inside.add(index + 1));
    for (const each of inside) for (const box of diagram.boxes(each)) box.classList.add("near");
  }

  function light(ways, name) {
    for (const [row, ...ends] of ways) {
      for (const element of diagram.elements(row, ends[0])) element.classList.add(name);
      for (const box of ends.flatMap((end) => diagram.boxes(end))) box.classList.add("near");
    }
  }

  function list(side, ways) {
    write(byId(`count-${side}`), `${ways.length} ${ways.length === 1 ? "way" : "ways"} ${side}`);
    byId(`ways-${side}`).replaceChildren();
    for (const [row, source, target] of ways) {
      const [, trigger, , dest, guard] = diagram.rows.get(row);
      const item = add(byId(`ways-${side}`), "li");
      const addState = (number, text) => {
        if (!diagram.state(number)) add(item, "span", "any state");
        else add(item, "button", text || diagram.state(number).name, "label").addEventListener("click", () => go(number));
      };
      if (side === "in") addState(source);
      add(item, "span", ` ${trigger}${guard && ` [${guard}]`} ${side === "out" ? "→ " : ""}`);
      if (side === "out") addState(target, dest);
      if (side === "out" && source !== chosen) add(item, "small", ` from ${diagram.state(source)?.name ?? "any state"}`);
      diagram.listen(item, [row]);
    }
  }

  function go(number) {
    choose(number);
    viewport.centre(diagram.boxes(number)[0]);
  }

  // A whole name is better than the start of one, and that than a part.
  function find() {
    const wanted = byId("find").value.trim().toLowerCase();
    const tests = [(name) => name === wanted, (name) => name.startsWith(wanted), (name) => name.includes(wanted)];
    const places = tests.map((test) => diagram?.table.states.findIndex((state) => {
      return state.id && [state.name, state.label].some((name) => test(name.toLowerCase()));
    }));
    const place = wanted ? places.find((each) => each >= 0) : undefined;
    byId("find").setAttribute("aria-invalid", Boolean(wanted) && place === undefined);
    if (place === undefined) choose(null);
    else go(place + 1);
  }

  function clear() {
    byId("find").value = "";
    byId("find").blur();
    find();
  }

  byId("picture").addEventListener("click", ({ target }) => {
    if (viewport.wasDragged() || target.closest(".row")) return;
    const id = target.closest(".state")?.id;
    const number = id ? diagram.table.states.findIndex((state) => state.id === id) + 1 : null;
    choose(number === chosen ? null : number);
  });
  byId("find").addEventListener("input", find);
  byId("close-ways").addEventListener("click", clear);
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("#search, select")) return;
    press(event.target.id === "find" ? { Escape: clear } : { Escape: clear, f: () => byId("find").select() }, event);
  });
  return { take };
})();
