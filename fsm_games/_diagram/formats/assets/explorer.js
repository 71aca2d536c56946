// Choosing a state, by a click or by name, to see every way into it and out of it.
const explorer = (() => {
  let diagram = null;
  let entries = null; // every row by its number, even if the view leaves it out
  let chosen = null;

  function take(next) {
    diagram = next;
    entries = new Map([...diagram.table.rows, ...diagram.table.hiddenRows].map((row) => [row[0], row]));
    clear();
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
    byId(state.id)?.classList.add("chosen");
    lightInside(number);
    light(state.into, "way-in");
    light(state.out, "way-out");
    write(byId("chosen"), state.label ? `${state.label} (${state.name})` : state.name);
    listWaysIn(state);
    listWaysOut(state);
    if (byId("tabs").offsetParent) document.body.dataset.pane = "rows";
    byId("rows").scrollTop = 0;
  }

  function lightInside(number) {
    const inside = new Set([number]);
    diagram.table.states.forEach((state, index) => inside.has(state.parent) && inside.add(index + 1));
    for (const each of inside) for (const box of diagram.boxes(each)) box.classList.add("near");
  }

  function light(ways, name) {
    for (const [row, source, target] of ways) {
      for (const element of diagram.elements(row, source)) element.classList.add(name);
      for (const box of [source, target].flatMap((end) => diagram.boxes(end))) box.classList.add("near");
    }
  }

  const isFromAnywhere = (row) => entries.get(row)[2] === "*";

  // A row from "*" hangs on every outer state, and is listed once.
  function withoutRepeats(ways) {
    return [...new Map(ways.map((way) => [isFromAnywhere(way[0]) ? way[0] : way, way])).values()];
  }

  function listWaysIn({ into, isAtTheStart, initialOf }) {
    const list = byId("ways-in");
    list.replaceChildren();
    if (isAtTheStart) add(list, "li", "the start");
    if (initialOf) addState(add(list, "li", "the initial state of "), initialOf);
    for (const [row, source, , rank] of withoutRepeats(into)) {
      const item = addItem(list, row);
      const [, , , dest] = entries.get(row);
      if (isFromAnywhere(row)) add(item, "span", "any state");
      else addState(item, source);
      add(item, "span", ` ${wording(row, isFromAnywhere(row) ? 0 : rank)}`);
      if (dest === "pop()") add(item, "small", " resumes it, by pop()");
    }
    writeCount("in");
  }

  function listWaysOut({ out }) {
    const list = byId("ways-out");
    list.replaceChildren();
    for (const [row, source, target, rank] of withoutRepeats(out)) {
      const item = addItem(list, row);
      const [, , , dest] = entries.get(row);
      add(item, "span", `${wording(row, rank)} → `);
      if (dest === "pop()") add(item, "span", dest);
      else addState(item, target, Diagram.destText(dest, diagram.state(target).name));
      if (isFromAnywhere(row)) add(item, "small", " from any state");
      else if (source !== chosen) add(item, "small", ` from ${diagram.state(source).name}`);
    }
    writeCount("out");
  }

  function wording(row, rank) {
    const [, trigger, , , guard] = entries.get(row);
    const when = guard ? ` [${guard}]` : rank > 1 ? " otherwise" : "";
    return `${rank ? `${rank}. ` : ""}${trigger}${when}`;
  }

  function addItem(list, row) {
    const item = add(list, "li");
    diagram.listen(item, [row]);
    return item;
  }

  function addState(item, number, text = diagram.state(number).name) {
    add(item, "button", text, "label").addEventListener("click", () => go(number));
  }

  function writeCount(side) {
    const count = byId(`ways-${side}`).children.length;
    write(byId(`count-${side}`), `${count} ${count === 1 ? "way" : "ways"} ${side}`);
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

  // By geometry, since the wide copy of an arrow may lie over a state, and a browser moves a tap to
  // whatever looks clickable nearby. A leaf or the name of a box wins, then a row, then a box.
  function stateAt({ x, y, reach }, isOnARow) {
    const distanceTo = (element) => {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    };
    const found = diagram.table.states.flatMap((state, index) => {
      const element = byId(state.id);
      if (!element) return [];
      const handle = element.matches(".node") ? element : element.querySelector("text");
      return [{ number: index + 1, isInside: distanceTo(element) === 0, distance: handle ? distanceTo(handle) : Infinity }];
    });
    const nearest = found.filter(({ distance }) => distance <= reach).sort((a, b) => a.distance - b.distance)[0];
    if (nearest || isOnARow) return nearest?.number;
    return found.findLast(({ isInside }) => isInside)?.number ?? null;
  }

  byId("picture").addEventListener("click", (event) => {
    const place = viewport.clickedAt();
    const number = diagram && place ? stateAt(place, event.target.closest(".row")) : undefined;
    if (number === undefined) return;
    event.stopPropagation(); // or a row under the pointer would be pinned as well
    choose(number === chosen ? null : number);
  }, { capture: true });
  byId("find").addEventListener("input", find);
  byId("close-ways").addEventListener("click", clear);
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("#search, select")) return;
    press(event.target.id === "find" ? { Escape: clear } : { Escape: clear, f: () => byId("find").select() }, event);
  });
  return { take, clear };
})();
