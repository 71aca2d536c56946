// Stepping through moments, whether they came from a recording or are still coming.
class Timeline {
  static get LINE_HEIGHT() {
    return parseFloat(getComputedStyle(document.body).getPropertyValue("--line-height"));
  }

  // `diagramFor(moment)` gives the Diagram that it belongs to, or null while that is on its way.
  constructor(diagramFor, onMove) {
    Object.assign(this, { diagramFor, onMove, moments: [], entries: [], position: 0, playing: null, isScrubbing: false });
    const keys = {
      ArrowLeft: () => this.go(this.position - 1), ArrowRight: () => this.go(this.position + 1),
      PageUp: () => this.go(this.position - 100), PageDown: () => this.go(this.position + 100),
      Home: () => this.go(0), End: () => this.go(Infinity), " ": () => this.togglePlay(),
      n: () => this.goToEvent(1), p: () => this.goToEvent(-1), "/": () => byId("search").focus(),
    };
    document.addEventListener("keydown", (event) => this.hasOwnUse(event) || press(keys, event));
    const clicks = { back: "ArrowLeft", forward: "ArrowRight", play: " ", "next-event": "n", "last-event": "p" };
    for (const [id, key] of Object.entries(clicks)) byId(id).addEventListener("click", keys[key]);
    byId("scrubber").addEventListener("input", (event) => this.go(Number(event.target.value)));
    byId("scrubber").addEventListener("pointerdown", () => { this.isScrubbing = true; });
    for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, (event) => {
      if (type !== "blur" || event.target === window) this.isScrubbing = false;
    });
    byId("search").addEventListener("input", () => this.list());
    byId("search").addEventListener("keydown", (event) => {
      press({ Enter: () => this.goToEvent(event.shiftKey ? -1 : 1), Escape: () => event.target.blur() }, event);
    });
    byId("event-list").addEventListener("scroll", () => this.showList());
    new ResizeObserver(() => this.revealInList()).observe(byId("event-list"));
    for (const id of ["timeline", "moment", "events", "counting", "tabs"]) byId(id).hidden = false;
  }

  hasOwnUse({ target, key }) {
    if (target.matches("select, [type=search]")) return true;
    if (key === " ") return target.matches("button, [type=checkbox]");
    return key.startsWith("Page") && target.closest(".scrolls:not(#event-list)") !== null;
  }

  get last() {
    return this.moments.length - 1;
  }

  title(moment) {
    if (!moment.trigger) return moment.options ? "now" : "the start";
    if (moment.routine && moment.outcome === "refused") return `${moment.trigger} (idle)`;
    const outcome = moment.outcome === "deferred" ? "held" : moment.outcome;
    return `${moment.trigger} (${moment.released ? "released, then " : ""}${outcome})`;
  }

  names(moment) {
    const diagram = this.diagramFor(moment, false);
    return diagram ? moment.states.map((number) => diagram.state(number).name).join(", ") : "";
  }

  // What its rows run, which is all that tells one tick from another.
  doings(moment) {
    const rows = this.diagramFor(moment, false)?.table.rows ?? [];
    const fired = moment.rows.map(([number]) => rows.find((row) => row[0] === number) ?? []);
    return fired.flatMap(([, , , , , update, effects]) => [update, effects]).filter(Boolean).join(", ");
  }

  // The list of events, in which each run of routine steps, or of a rewind's restores, is one line.
  list() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    this.entries = [];
    this.moments.forEach((moment, index) => {
      const previous = this.entries.at(-1);
      const fold = moment.routine ? "routine" : moment.trigger === "restore()" ? "restore" : null;
      const gap = moment.number - (this.moments[index - 1]?.number ?? 0) - 1;
      if (gap > 0 && !words.length) this.entries.push({ first: index, last: index - 1, gap, routine: true });
      else if (fold && previous?.fold === fold && previous.last === index - 1) {
        previous.last = index;
        previous.isMixed ||= moment.trigger !== this.moments[previous.first].trigger;
        return;
      }
      const text = words.length ? `${this.title(moment)} ${this.names(moment)} ${this.doings(moment)} ${JSON.stringify(moment.payload ?? "")}` : "";
      if (words.every((word) => text.toLowerCase().includes(word))) {
        this.entries.push({ first: index, last: index, routine: moment.routine, fold });
      }
    });
    byId("event-lines").style.height = `${this.entries.length * Timeline.LINE_HEIGHT}px`;
    byId("no-events").hidden = this.entries.length > 0 || !words.length;
    byId("scrubber").max = this.last;
    this.showList();
  }

  showList() {
    const pane = byId("event-list");
    const first = Math.floor(pane.scrollTop / Timeline.LINE_HEIGHT);
    const shown = this.entries.slice(first, first + Math.ceil(pane.clientHeight / Timeline.LINE_HEIGHT) + 1);
    byId("event-lines").style.paddingTop = `${first * Timeline.LINE_HEIGHT}px`;
    const make = (parent) => {
      const line = add(parent, "li");
      add(line, "time");
      add(line, "span");
      line.addEventListener("click", () => this.go(line.step));
      return line;
    };
    fill(byId("event-lines"), shown, make, (line, entry) => {
      const moment = this.moments[entry.first];
      const count = entry.last - entry.first + 1;
      const moved = moment.outcome === "fired" || !moment.trigger ? ` → ${this.names(moment)}` : "";
      const doings = moment.trigger === "tick()" ? this.doings(moment) : "";
      line.step = entry.first;
      write(line.firstChild, moment.time.toFixed(2));
      const many = (number, word) => `${number.toLocaleString("en")} ${word}${number > 1 ? "s" : ""}`;
      const repeated = entry.isMixed ? "routine step" : moment.trigger.endsWith("()") ? moment.trigger.slice(0, -2) : `idle ${moment.trigger} call`;
      if (entry.gap) write(line.lastChild, `… ${many(entry.gap, "step")} not kept`);
      else if (entry.routine || count > 1) write(line.lastChild, many(count, repeated));
      else write(line.lastChild, this.title(moment).replace(" (fired)", "") + (doings && ` / ${doings}`) + moved);
      line.title = line.lastChild.textContent;
      line.classList.toggle("routine", entry.routine);
      line.classList.toggle("current", entry.first <= this.position && this.position <= entry.last);
    });
  }

  revealInList() {
    const index = this.entries.findIndex((entry) => entry.last >= this.position);
    const [pane, height] = [byId("event-list"), Timeline.LINE_HEIGHT];
    if (index >= 0) pane.scrollTop = Math.min(index * height, Math.max(pane.scrollTop, (index + 1) * height - pane.clientHeight));
    this.showList();
  }

  show(wanted) {
    this.position = Math.min(Math.max(Math.floor(wanted), 0), this.last);
    const moment = this.moments[this.position];
    const diagram = moment && this.diagramFor(moment, true);
    if (!diagram) return;
    // The present is no step, so it shows the last one that was news, and keeps the last rows lit.
    const previous = this.moments[this.position - 1] ?? moment;
    const lastOf = (test) => this.moments.findLast((each) => each !== moment && each.table === moment.table && test(each));
    const latest = moment.options && previous.table === moment.table ? previous : moment;
    const step = (moment.options && lastOf((each) => !each.routine)) || latest;
    const firing = (moment.options && lastOf((each) => !each.routine && each.rows.length)) || step;
    const earlier = (latest === moment ? previous : this.moments[this.position - 2]) ?? moment;
    diagram.light(moment.states, [...firing.rows, ...latest.rows]);
    this.follow(diagram, firing, diagram.boxes(moment.states[0])[0]);
    const unsure = (step.unsure ?? []).map((rows) => `one of ${rows.join(" and ")}`);
    write(byId("event"), this.title(step));
    write(byId("fired"), [...step.rows.map(([number]) => number), ...unsure].join(", ") || "none");
    write(byId("states"), this.names(moment));
    write(byId("held"), moment.held.join(", "));
    write(byId("suspended"), (moment.suspended ?? []).join("; "));
    const clocks = (moment.elapsed ?? []).map(([state, seconds]) => `${seconds.toFixed(2)} s in ${state}`);
    const waits = (moment.waits ?? []).map(([state, trigger, seconds]) => `${seconds.toFixed(2)} s left of ${trigger} in ${state}`);
    write(byId("clocks"), [...waits, ...clocks, ...((moment.speed ?? 1) === 1 ? [] : [`speed ${moment.speed}`])].join("; "));
    showTree(byId("payload"), step.payload ?? "");
    showTree(byId("data"), moment.data, earlier.isUnknown ? moment.data : earlier.data);
    const where = moment.options ? "now" : `step ${this.position} of ${this.last - (model.live ? 1 : 0)}`;
    write(byId("position").firstChild, `${where},`);
    write(byId("position").lastChild, `at ${moment.time.toFixed(2)} s`);
    byId("scrubber").value = this.position;
    byId("back").disabled = this.position === 0;
    byId("forward").disabled = this.position === this.last;
    this.onMove(moment, diagram);
  }

  // Only when another step has fired, so that the reader can still look elsewhere.
  follow(diagram, step, state) {
    viewport.follow(state);
    if (step === this.followed || !step.rows.length) return;
    this.followed = step;
    diagram.reveal(step.rows[0][0]);
    viewport.followRow(diagram.labelOf(...step.rows[0]), state);
  }

  go(wanted) {
    this.stop();
    this.show(wanted);
    this.revealInList();
  }

  goToEvent(direction) {
    const events = this.entries.filter((entry) => !entry.routine || byId("search").value);
    const found = direction > 0 ? events.find((entry) => entry.first > this.position) : events.findLast((entry) => entry.first < this.position);
    if (found) this.go(found.first);
  }

  stop() {
    cancelAnimationFrame(this.playing);
    this.playing = null;
    write(byId("play"), "Play");
  }

  togglePlay() {
    if (this.playing !== null) return this.stop();
    if (this.position === this.last) this.show(0);
    write(byId("play"), "Pause");
    let before = performance.now();
    let owed = 0;
    const advance = (now) => {
      owed += (Math.max(0, now - before) / 1000) * Number(byId("speed").value);
      before = now;
      if (owed >= 1) {
        this.show(this.position + Math.floor(owed));
        this.revealInList();
      }
      owed %= 1;
      if (this.position === this.last) this.stop();
      else this.playing = requestAnimationFrame(advance);
    };
    this.playing = requestAnimationFrame(advance);
  }
}

