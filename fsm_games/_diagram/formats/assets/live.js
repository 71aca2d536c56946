// The other source of moments: a running game. The last moment is always the present.
class LiveSource {
  static MOST_STEPS = 3000;
  static MS_UNTIL_WAITING = 700;
  static MS_UNTIL_SILENT = 2000; // the game's process sends ten updates a second
  static MOST_PAGES = 5; // a browser opens six connections to one host, and a new tab needs one

  constructor() {
    Object.assign(this, { tables: new Map(), diagram: null, steps: [], present: null, stream: null, filter: {} });
    Object.assign(this, { counts: new Map(), failures: 0, movedAt: 0, caption: "" });
    document.addEventListener("visibilitychange", () => this.isResting && this.connect());
    this.actor = address.get("actor");
    addEventListener("hashchange", () => address.get("actor") && this.choose(address.get("actor")));
    this.timeline = new Timeline((moment, toShow) => this.diagramFor(moment, toShow), (...shown) => this.showOptions(...shown));
    byId("live").hidden = byId("status").hidden = false;
    byId("live").addEventListener("click", () => this.timeline.go(Infinity));
    byId("actors").hidden = model.live !== "world";
    for (const name of ["table", "state"]) {
      byId(`${name}-filter`).addEventListener("change", (event) => this.setFilter({ ...this.filter, state: "", [name]: event.target.value }));
    }
    this.connect();
    setInterval(() => this.showStatus(), 500);
  }

  connect() {
    this.stream?.close();
    this.isResting = false;
    this.heardAt = performance.now();
    const query = Object.entries({ actor: this.actor, ...this.filter }).filter(([, value]) => value);
    this.stream = new EventSource(`updates?${new URLSearchParams(query)}`);
    this.stream.onmessage = (message) => this.take(JSON.parse(message.data));
    this.stream.onerror = () => {
      if (this.stream.readyState === EventSource.CLOSED) this.end("The game refuses this page; close another, and reload");
      else if (++this.failures >= 3) this.end("The game has ended");
      else this.setStatus("The link is lost; trying again", "lost");
    };
  }

  end(why) {
    this.stream.close();
    this.hasEnded = true;
    this.timeline.isScrubbing = false;
    if (this.present) this.takeMoments([], this.present);
    this.setStatus(why, "ended");
    write(byId("live"), "To the end");
    this.timeline.show(this.timeline.position);
    for (const control of byId("actors").querySelectorAll("button, select")) control.disabled = true;
  }

  showStatus() {
    const { present, timeline } = this;
    if (this.hasEnded || this.failures || this.isResting) return;
    if (performance.now() - this.heardAt > LiveSource.MS_UNTIL_SILENT) this.setStatus("No word from the game; is it suspended?", "lost");
    else if (this.isMissing) this.setStatus(`There is no actor ${this.actor}; choose one from the list`, "ended");
    else if (present?.done && model.live === "actor") this.setStatus("The game has ended", "ended");
    else if (present && timeline.position < timeline.last) this.setStatus("Looking back", "ended");
    else if (present?.gone) this.setStatus(`Actor ${this.actor} has left the world`, "ended");
    else if (this.caption) this.setStatus(this.caption, "ended");
    else if (present?.speed === 0) this.setStatus("Paused: its speed is 0", "ended");
    else if (performance.now() - this.movedAt > LiveSource.MS_UNTIL_WAITING) this.setStatus("Live: waiting for the game", "linked");
    else this.setStatus("Live", "linked");
  }

  setStatus(text, kind) {
    write(byId("status"), text);
    byId("status").className = kind;
  }

  setFilter(filter) {
    this.filter = filter;
    if (!this.hasEnded) this.connect();
  }

  choose(actor) {
    if (this.hasEnded || String(actor) === this.actor) return;
    Object.assign(this, { actor: String(actor), steps: [], present: null, isMissing: false });
    this.counts.clear();
    address.set("actor", actor);
    this.connect();
  }

  take({ ended, renewed, caption, pages, roster, tables, moments, present }) {
    if (renewed) {
      Object.assign(this, { steps: [], present: null });
      return this.connect();
    }
    Object.assign(this, { caption, failures: 0, heardAt: performance.now(), isMissing: !present && this.actor !== null });
    for (const [key, table] of tables ?? []) if (!this.tables.has(key)) this.tables.set(key, table);
    if (roster) this.showRoster(roster);
    if (present) this.takeMoments(moments, present);
    else if (roster?.actors.length && this.actor === null) this.choose(roster.actors[0][0]);
    this.showStatus();
    if (ended) this.end("The game has ended");
    else if (document.hidden && pages > LiveSource.MOST_PAGES) {
      this.stream.close();
      this.isResting = true;
    }
  }

  takeMoments(moments, present) {
    const { timeline } = this;
    const viewed = this.present && timeline.moments[timeline.position];
    const isFollowing = !viewed || Boolean(viewed.options);
    const latest = this.steps.at(-1)?.number ?? 0;
    this.steps.push(...moments.filter((moment) => moment.number > latest));
    if (this.steps.length > LiveSource.MOST_STEPS) {
      // Ticks go first, and never the step that is being read.
      const old = this.steps.length - LiveSource.MOST_STEPS / 2;
      this.steps = this.steps.filter((step, index) => index >= old || !step.routine || step === viewed);
      const over = this.steps.length - LiveSource.MOST_STEPS * 0.8;
      this.steps = this.steps.filter((step, index) => index >= over || step === viewed);
    }
    if (present.time !== this.present?.time || present.steps !== this.present?.steps) this.movedAt = performance.now();
    this.counts.set(present.table, present.counts);
    this.present = present;
    if (timeline.isScrubbing) return; // the slider's range must not change under the finger
    timeline.moments = [...this.steps, present];
    timeline.position = isFollowing ? timeline.last : this.steps.indexOf(viewed);
    timeline.list();
    timeline.show(timeline.position);
    if (isFollowing && !byId("event-list").matches(":hover")) timeline.revealInList();
  }

  diagramFor(moment, toShow) {
    const table = this.tables.get(moment.table);
    if (!table) return null;
    if (!toShow) return { table, state: (number) => table.states[number - 1] };
    if (this.diagram?.table !== table) {
      if (table.svg) byId("picture").innerHTML = table.svg; // Graphviz has escaped the names in it
      else write(byId("picture"), table.fault);
      viewport.take(table.start);
      this.diagram = new Diagram(table);
    }
    return this.diagram;
  }

  showOptions(moment, diagram) {
    const title = `${diagram.table.title || "State machine"}${model.live === "world" ? ` #${this.actor}` : ""}`;
    write(document.querySelector("h1"), title);
    document.title = title;
    diagram.count([], this.counts.get(moment.table));
    const isMoving = !this.hasEnded && performance.now() - this.movedAt < 300; // or the line would flicker
    const [judgedAt, isBehind] = moment.judged ?? [];
    const since = isBehind ? ", before the latest step." : ". A change from outside shows after the next step.";
    write(byId("judged"), !moment.judged || isMoving ? "" : `The data was read and the guards were last asked at ${judgedAt.toFixed(2)} s${since}`);
    this.showStatus();
    byId("live").disabled = Boolean(moment.options);
    const make = (parent) => {
      const item = add(parent, "li");
      for (const tag of ["b", "progress", "time", "div", "small"]) add(item, tag);
      item.addEventListener("click", () => item.row && this.diagram.pin(item.row));
      return item;
    };
    fill(byId("options"), moment.options ?? [], make, (item, option) => {
      const [name, bar, left, guards, reason] = item.children;
      const [, trigger, , dest] = diagram.rows.get(option.row) ?? [];
      item.row = option.row;
      item.className = option.open ? "open" : option.open === null ? "unknown" : "closed";
      write(name, option.fault ?? `${trigger} → ${Diagram.destText(dest, diagram.state(option.source)?.name)}`);
      bar.hidden = !option.timer;
      if (option.timer) bar.value = option.timer[0] / (option.timer[1] || 1);
      write(left, option.timer ? `${option.timer[0].toFixed(1)} s` : "");
      fill(guards, option.guards ?? [], (parent) => add(parent, "span"), (chip, [guard, passed]) => {
        write(chip, guard);
        chip.className = passed ? "open" : passed === null ? "unknown" : "closed";
      });
      const isTold = (option.guards ?? []).some(([, passed]) => passed === false) && /^(the condition|unless) /.test(option.reason);
      write(reason, isTold ? "" : option.reason ?? "");
    });
  }

  showRoster({ counts, actors, matching, total }) {
    const tables = counts.map(([table]) => table);
    const ofTable = counts.filter(([table]) => !this.filter.table || table === this.filter.table);
    for (const [name, values] of [["table", tables], ["state", ofTable.map(([, state]) => state)]]) {
      const select = byId(`${name}-filter`);
      if (select === document.activeElement) continue;
      fill(select, [...new Set(["", this.filter[name] ?? "", ...values])].sort(), (parent) => add(parent, "option"), (option, value) => {
        option.value = value;
        write(option, value || `Any ${name}`);
      });
      select.value = this.filter[name] ?? "";
    }
    const button = (parent) => {
      const made = add(parent, "button");
      made.addEventListener("click", () => made.act());
      return made;
    };
    fill(byId("state-counts"), ofTable, button, (chip, [table, state, count]) => {
      const isChosen = this.filter.state === state;
      write(chip, `${state} ${count.toLocaleString("en")}`);
      chip.title = table;
      chip.classList.toggle("current", isChosen);
      chip.act = () => this.setFilter(isChosen ? {} : { table, state });
    });
    fill(byId("actor-list"), actors, button, (line, [id, table, states]) => {
      write(line, `#${id} ${table}: ${states}`);
      line.classList.toggle("current", String(id) === this.actor);
      line.act = () => this.choose(id);
    });
    const listed = actors.length < matching ? `; the first ${actors.length} are listed` : "";
    write(byId("actor-count"), `${matching.toLocaleString("en")} of ${total.toLocaleString("en")} actors${listed}`);
  }
}

