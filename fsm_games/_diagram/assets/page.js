// Shows what the Python engine worked out. Users' text only ever goes into textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const svg = document.querySelector("#viewport svg");

// For each row number: its line in the table, then its parts in the diagram.
const rowElements = new Map();

function cell(line, tag, text) {
  const element = line.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function buildTable() {
  const DEST = model.headings.indexOf("Dest");
  const shown = model.headings.map((_, column) => model.rows.some((row) => row[column]));
  const heading = document.querySelector("thead").insertRow();
  model.headings.forEach((text, column) => shown[column] && cell(heading, "th", text));
  cell(heading, "th", "Fired").className = "count";
  const body = document.querySelector("tbody");
  for (const row of model.rows) {
    const line = body.appendChild(document.createElement("tr"));
    line.tabIndex = 0;
    row.forEach((text, column) => {
      if (shown[column]) cell(line, "td", text || (column === DEST ? "(stay)" : ""));
    });
    rowElements.set(row[0], [line]);
  }
}

function findRowsInDiagram() {
  for (const group of svg.querySelectorAll("g[id]")) {
    const match = /^(?:a_)?r(\d+)_/.exec(group.id);
    if (!match) continue;
    group.classList.add("row");
    rowElements.get(Number(match[1])).push(group);
    // An edge is too thin to point at, so it gets a wide, invisible twin.
    for (const path of group.querySelectorAll(":scope > path")) {
      group.appendChild(path.cloneNode()).classList.add("target");
    }
  }
}

function linkRowsAndEdges() {
  for (const elements of rowElements.values()) {
    const point = (on) => elements.forEach((element) => element.classList.toggle("pointed", on));
    for (const element of elements) {
      for (const type of ["pointerenter", "focus"]) element.addEventListener(type, () => point(true));
      for (const type of ["pointerleave", "blur"]) element.addEventListener(type, () => point(false));
      if (element !== elements[0]) element.addEventListener("pointerenter", () => reveal(elements[0]));
    }
  }
}

function reveal(line) {
  line.scrollIntoView({ block: "nearest" });
}

function enablePanAndZoom() {
  const viewport = byId("viewport");
  const view = svg.viewBox.baseVal;
  const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
  const LARGEST_FITTED_SCALE = 1.8;
  const STEP = 1.25;

  function fit() {
    Object.assign(view, whole);
    zoom(Math.min(1, LARGEST_FITTED_SCALE / svg.getScreenCTM().a));
  }

  function zoom(factor, centre = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
    const width = Math.min(Math.max(view.width / factor, 20), whole.width * 20);
    const ratio = width / view.width;
    view.x = centre.x - (centre.x - view.x) * ratio;
    view.y = centre.y - (centre.y - view.y) * ratio;
    view.width *= ratio;
    view.height *= ratio;
  }

  function pan(right, down) {
    const scale = svg.getScreenCTM().a;
    view.x -= right / scale;
    view.y -= down / scale;
  }

  viewport.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pointer = new DOMPoint(event.clientX, event.clientY);
    zoom(Math.exp(-event.deltaY / 500), pointer.matrixTransform(svg.getScreenCTM().inverse()));
  }, { passive: false });

  let grip = null;
  svg.addEventListener("pointerdown", (event) => {
    grip = event;
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("lostpointercapture", () => { grip = null; });
  svg.addEventListener("pointermove", (event) => {
    if (!grip) return;
    pan(event.clientX - grip.clientX, event.clientY - grip.clientY);
    grip = event;
  });

  const keys = {
    "+": () => zoom(STEP), "=": () => zoom(STEP), "-": () => zoom(1 / STEP), 0: fit,
    ArrowLeft: () => pan(40, 0), ArrowRight: () => pan(-40, 0),
    ArrowUp: () => pan(0, 40), ArrowDown: () => pan(0, -40),
  };
  viewport.addEventListener("keydown", (event) => {
    // With a timeline, the plain arrows step through it, and Shift makes them pan.
    const steps = model.timeline.length > 0 && event.key.startsWith("Arrow") && !event.shiftKey;
    if (!steps) press(keys, event);
  });
  byId("zoom-in").addEventListener("click", keys["+"]);
  byId("zoom-out").addEventListener("click", keys["-"]);
  byId("zoom-fit").addEventListener("click", fit);
  fit();
}

function press(keys, event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

function enableCounts() {
  const counts = new Map([...rowElements.keys()].map((number) => [number, 0]));
  let most = 1;
  for (const { rows } of model.timeline) {
    for (const number of rows) {
      counts.set(number, counts.get(number) + 1);
      most = Math.max(most, counts.get(number));
    }
  }
  for (const [number, count] of counts) {
    const elements = rowElements.get(number);
    const weight = Math.log1p(count) / Math.log1p(most);
    const shown = cell(elements[0], "td", count ? count.toLocaleString("en") : "unused");
    shown.className = "count";
    shown.style.setProperty("--share", `${(100 * count) / most}%`);
    for (const element of elements) {
      element.classList.toggle("unused", count === 0);
      element.style.setProperty("--weight", weight);
    }
  }
  const toggle = byId("show-counts");
  const apply = () => document.body.classList.toggle("counting", toggle.checked);
  toggle.addEventListener("change", apply);
  apply();
}

function enableTimeline() {
  const timeline = model.timeline;
  const last = timeline.length - 1;
  const states = new Map(model.states.map((state) => [state.id, state]));
  const scrubber = byId("scrubber");
  let position = 0;
  let marked = [];
  let playing = null;

  // A step carries data only if it changed it.
  timeline.forEach((moment, index) => { moment.data ??= timeline[index - 1].data; });

  function mark(element, name) {
    element.classList.add(name);
    marked.push(element);
  }

  function show(wanted) {
    position = Math.min(Math.max(wanted, 0), last);
    const moment = timeline[position];
    marked.forEach((element) => element.classList.remove("active", "fired"));
    marked = [];
    const leaves = moment.states.map((number) => states.get(`s${number}`));
    for (let state of leaves) {
      for (; state; state = states.get(state.parent)) mark(byId(state.id), "active");
    }
    for (const number of moment.rows) rowElements.get(number).forEach((element) => mark(element, "fired"));
    if (moment.rows.length) reveal(rowElements.get(moment.rows[0])[0]);

    byId("event").textContent = position ? `${moment.trigger} (${moment.outcome})` : "the start";
    byId("payload").textContent = moment.payload ?? "none";
    byId("fired").textContent = moment.rows.join(", ") || "none";
    byId("states").textContent = leaves.map((state) => state.name).join(", ");
    byId("data").textContent = moment.data;
    byId("position").textContent = `step ${position} of ${last}, at ${moment.time.toFixed(2)} s`;
    scrubber.value = position;
  }

  function stop() {
    cancelAnimationFrame(playing);
    playing = null;
    byId("play").textContent = "Play";
  }

  function togglePlay() {
    if (playing !== null) return stop();
    if (position === last) show(0);
    byId("play").textContent = "Pause";
    let before = performance.now();
    let owed = 0;
    playing = requestAnimationFrame(function advance(now) {
      owed += (Math.max(0, now - before) / 1000) * Number(byId("speed").value);
      before = now;
      if (owed >= 1) show(position + Math.floor(owed));
      owed %= 1;
      if (position === last) stop();
      else playing = requestAnimationFrame(advance);
    });
  }

  function go(wanted) {
    stop();
    show(wanted);
  }

  const keys = {
    ArrowLeft: () => go(position - 1), ArrowRight: () => go(position + 1),
    PageUp: () => go(position - 100), PageDown: () => go(position + 100),
    Home: () => go(0), End: () => go(last), " ": togglePlay,
  };
  document.addEventListener("keydown", (event) => {
    const hasOwnUse = event.target.matches(event.key === " " ? "button, select, [type=checkbox]" : "select");
    if (!hasOwnUse) press(keys, event);
  });
  byId("back").addEventListener("click", keys.ArrowLeft);
  byId("forward").addEventListener("click", keys.ArrowRight);
  byId("play").addEventListener("click", togglePlay);
  scrubber.max = last;
  scrubber.addEventListener("input", () => go(Number(scrubber.value)));
  for (const id of ["timeline", "moment", "counting"]) byId(id).hidden = false;
  show(0);
}

buildTable();
findRowsInDiagram();
linkRowsAndEdges();
if (model.timeline.length) {
  enableCounts();
  enableTimeline();
}
enablePanAndZoom();
