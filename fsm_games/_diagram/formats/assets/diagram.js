// One table: its picture and its list of rows, and the marks on both.
class Diagram {
  constructor(table) {
    this.table = table;
    this.states = new Map(table.states.map((state) => [state.id, state]));
    this.lines = new Map();
    this.parts = new Map(); // for each row, its parts in the picture, each with its source
    this.marked = [];
    this.pinned = null;
    this.buildRows();
    this.findRowsInPicture();
  }

  buildRows() {
    const { headings, rows } = this.table;
    const DEST = headings.indexOf("Dest");
    const shown = headings.map((_, column) => rows.some((row) => row[column]));
    const [head, body] = [document.querySelector("thead"), document.querySelector("tbody")];
    head.replaceChildren();
    body.replaceChildren();
    const heading = head.insertRow();
    headings.forEach((text, column) => shown[column] && add(heading, "th", text));
    add(heading, "th", "Fired", "count");
    for (const row of rows) {
      const line = add(body, "tr");
      line.tabIndex = 0;
      row.forEach((text, column) => {
        if (shown[column]) add(line, "td", text || (column === DEST ? "(stay)" : ""));
      });
      add(line, "td", "", "count");
      this.lines.set(row[0], line);
      this.parts.set(row[0], []);
      this.listen(line, row[0]);
      line.addEventListener("focus", () => line.matches(":focus-visible") && this.mark(row[0], "pointed", true));
      line.addEventListener("blur", () => this.mark(row[0], "pointed", false));
      line.addEventListener("keydown", (event) => press({ Enter: () => this.pin(row[0]) }, event));
    }
  }

  findRowsInPicture() {
    for (const group of byId("picture").querySelectorAll("g[id]")) {
      const match = /^(?:a_)?r(\d+)_(s?\d+)/.exec(group.id);
      if (!match) continue;
      const number = Number(match[1]);
      const source = match[2].startsWith("s") ? match[2] : this.table.sources[match[2]];
      group.classList.add("row");
      this.parts.get(number).push({ group, source });
      // An edge is too thin to point at, so it gets a wide, invisible twin.
      for (const path of group.querySelectorAll(":scope > path")) {
        group.appendChild(path.cloneNode()).classList.add("target");
      }
      this.listen(group, number);
      group.addEventListener("pointerenter", () => this.reveal(number));
    }
  }

  listen(element, number) {
    element.addEventListener("pointerenter", () => this.mark(number, "pointed", true));
    element.addEventListener("pointerleave", () => this.mark(number, "pointed", false));
    element.addEventListener("click", () => this.pin(number));
  }

  elements(number, source = null) {
    const parts = this.parts.get(number).filter((part) => source === null || !part.source || part.source === `s${source}`);
    return [this.lines.get(number), ...parts.map((part) => part.group)];
  }

  mark(number, name, on) {
    for (const element of this.elements(number)) element.classList.toggle(name, on);
  }

  pin(number) {
    if (this.pinned !== null) this.mark(this.pinned, "pinned", false);
    this.pinned = this.pinned === number ? null : number;
    if (this.pinned !== null) this.mark(number, "pinned", true);
  }

  reveal(number) {
    const [pane, line] = [byId("rows"), this.lines.get(number)];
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
    for (let state of states.map((number) => this.state(number))) {
      for (; state; state = this.states.get(state.parent)) mark(byId(state.id), "active");
    }
    for (const [number, source] of rows) this.elements(number, source).forEach((each) => mark(each, "fired"));
  }

  state(number) {
    return this.states.get(`s${number}`);
  }

  count(moments, counted = []) {
    const counts = new Map([...[...this.lines.keys()].map((number) => [number, 0]), ...counted]);
    const unsure = new Set(moments.flatMap((moment) => (moment.unsure ?? []).flat()));
    for (const { rows } of moments) for (const [number] of rows) counts.set(number, counts.get(number) + 1);
    const most = [...counts.values()].reduce((a, b) => Math.max(a, b), 1);
    for (const [number, count] of counts) {
      const cell = this.lines.get(number).lastChild;
      write(cell, unsure.has(number) ? "not known" : count ? count.toLocaleString("en") : "unused");
      cell.style.setProperty("--share", `${(100 * count) / most}%`);
      for (const element of this.elements(number)) {
        element.classList.toggle("unused", count === 0 && !unsure.has(number));
        element.style.setProperty("--weight", Math.log1p(count) / Math.log1p(most));
      }
    }
  }
}

