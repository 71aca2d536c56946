// One table: its picture and its list of rows, and the marks on both.
class Diagram {
  static current = null;

  constructor(table) {
    this.table = table;
    this.rows = new Map(table.rows.map((row) => [row[0], row]));
    this.lines = new Map();
    this.parts = new Map(); // for each row, its parts in the picture, each with its source
    this.marked = [];
    this.pinned = null;
    this.buildRows();
    this.findRowsInPicture();
    explorer.take(this);
    Diagram.current = this;
  }

  static destText(dest, source = "itself") {
    return dest === "=" ? `${source} (again)` : dest || "(stay)";
  }

  buildRows() {
    const { headings, rows } = this.table;
    const DEST = headings.indexOf("Dest");
    const shown = headings.map((_, column) => rows.some((row) => row[column]));
    const [head, body] = [document.querySelector("thead"), document.querySelector("tbody")];
    head.replaceChildren();
    body.replaceChildren();
    const heading = head.insertRow();
    for (const text of headings.filter((_, column) => shown[column])) add(heading, "th", text).dataset.column = text;
    add(heading, "th", "Fired", "count");
    for (const row of rows) {
      const line = add(body, "tr");
      line.tabIndex = 0;
      row.forEach((text, column) => {
        if (column === 0) add(line, "td", text < 0 ? `was ${-text}` : text);
        else if (shown[column]) {
          const cell = text || column === DEST ? addName(line, "td", column === DEST ? Diagram.destText(text) : text) : add(line, "td");
          cell.dataset.column = headings[column];
        }
      });
      add(line, "td", "", "count");
      this.lines.set(row[0], line);
      this.parts.set(row[0], []);
      this.listen(line, [row[0]]);
      line.addEventListener("focus", () => line.matches(":focus-visible") && this.mark(row[0], "pointed", true));
      line.addEventListener("blur", () => this.mark(row[0], "pointed", false));
      line.addEventListener("keydown", (event) => press({ Enter: () => this.pin(row[0]) }, event));
    }
  }

  findRowsInPicture() {
    for (const [id, covered] of Object.entries(this.table.links)) {
      const group = byId(id) ?? byId(`a_${id}`); // the second is a line inside a state
      if (!group || !covered.length) continue;
      group.classList.add("row");
      for (const [number, source] of covered) this.parts.get(number)?.push({ group, source });
      // An edge is too thin to point at, so it gets a wide, invisible copy.
      for (const path of group.querySelectorAll(":scope > path")) {
        group.appendChild(path.cloneNode()).classList.add("target");
      }
      const numbers = [...new Set(covered.map(([number]) => number))];
      this.listen(group, numbers);
      group.addEventListener("pointerenter", () => this.reveal(numbers[0]));
    }
  }

  listen(element, numbers) {
    element.addEventListener("pointerenter", () => numbers.forEach((number) => this.mark(number, "pointed", true)));
    element.addEventListener("pointerleave", () => numbers.forEach((number) => this.mark(number, "pointed", false)));
    element.addEventListener("click", () => this.pin(numbers[0]));
  }

  // A row that the view leaves out has none.
  elements(number, source = null) {
    if (!this.lines.has(number)) return [];
    const parts = this.parts.get(number).filter((part) => source === null || part.source === source);
    return [this.lines.get(number), ...parts.map((part) => part.group)];
  }

  mark(number, name, on) {
    for (const element of this.elements(number)) element.classList.toggle(name, on);
  }

  pin(number) {
    if (this.pinned !== null) this.mark(this.pinned, "pinned", false);
    this.pinned = this.pinned === number ? null : number;
    if (this.pinned === null) return;
    this.mark(number, "pinned", true);
    this.reveal(number);
    viewport.bringIntoView(this.labelOf(number));
  }

  labelOf(number, source = null) {
    const group = this.elements(number, source)[1];
    return group?.querySelector("text") ?? group;
  }

  // Scroll the list of rows to this one; or if the list is hidden, when it is next shown.
  reveal(number = this.toReveal) {
    const [pane, line] = [byId("rows"), this.lines.get(number)];
    this.toReveal = line?.offsetParent ? null : number;
    if (!line?.offsetParent) return;
    const top = line.offsetTop - document.querySelector("thead").offsetHeight;
    const bottom = line.offsetTop + line.offsetHeight - pane.clientHeight;
    pane.scrollTop = Math.min(top, Math.max(pane.scrollTop, bottom));
  }

  light(states, rows) {
    for (const element of this.marked) element.classList.remove("active", "fired");
    this.marked = [];
    const mark = (element, name) => {
      element?.classList.add(name);
      if (element) this.marked.push(element);
    };
    for (const number of states) this.boxes(number).forEach((box) => mark(box, "active"));
    for (const [number, source] of rows) this.elements(number, source).forEach((each) => mark(each, "fired"));
  }

  state(number) {
    return this.table.states[number - 1];
  }

  // The state's box and those around it, innermost first, as far as they are drawn.
  boxes(number) {
    const state = this.state(number);
    if (!state) return [];
    return [state.id && byId(state.id), ...this.boxes(state.parent)].filter(Boolean);
  }

  count(moments, counted = []) {
    const counts = new Map([...[...this.lines.keys()].map((number) => [number, 0]), ...counted]);
    const unsure = new Set(moments.flatMap((moment) => (moment.unsure ?? []).flat()));
    for (const { rows } of moments) for (const [number] of rows) counts.set(number, (counts.get(number) ?? 0) + 1);
    const most = [...counts.values()].reduce((a, b) => Math.max(a, b), 1);
    const [uses, unknown] = [new Map(), new Set()]; // by element, since an arrow may stand for several rows
    for (const [number, count] of counts) {
      const cell = this.lines.get(number)?.lastChild;
      if (!cell) continue;
      write(cell, unsure.has(number) ? "not known" : count ? count.toLocaleString("en") : "unused");
      cell.style.setProperty("--share", `${(100 * count) / most}%`);
      for (const element of this.elements(number)) {
        uses.set(element, (uses.get(element) ?? 0) + count);
        if (unsure.has(number)) unknown.add(element);
      }
    }
    for (const [element, count] of uses) {
      element.classList.toggle("unused", count === 0 && !unknown.has(element));
      element.style.setProperty("--weight", Math.min(1, Math.log1p(count) / Math.log1p(most)));
    }
  }
}

