// Panning and zooming, by mouse, fingers and keys.
const viewport = (() => {
  const pane = byId("viewport");
  const LARGEST_FITTED_SCALE = 1.8;
  const SMALLEST_OPENING_SCALE = 0.7; // any less, and a picture opens as a part that can be read
  const READABLE_SCALE = 1.1;
  const STEP = 1.25;
  const DRAG_PIXELS = 4; // any less is a click
  const FINGER_PIXELS = 10; // how far a tap may be off, or slip
  const MARGIN_PIXELS = 12;
  let svg = null;
  let whole = null;
  let pressed = null; // where the pointer went down, unless it has been dragged since
  let followed = null;

  const view = () => svg.viewBox.baseVal;
  const inPicture = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());

  function take(start) {
    svg = byId("picture").querySelector("svg");
    if (svg) whole = { x: view().x, y: view().y, width: view().width, height: view().height };
    fit();
    if (!svg || svg.getScreenCTM().a >= SMALLEST_OPENING_SCALE) return;
    centre(svg.querySelector(".node.active") ?? byId(start) ?? svg.querySelector(".node"));
  }

  // Show an element in the middle, large enough to read, with as little empty paper as can be.
  function centre(element) {
    if (!svg || !element) return;
    const { x, y, width, height } = element.getBoundingClientRect();
    const middle = inPicture(x + width / 2, y + height / 2);
    const scale = Math.max(svg.getScreenCTM().a, READABLE_SCALE);
    for (const [start, length, room] of [["x", "width", svg.clientWidth], ["y", "height", svg.clientHeight]]) {
      const shown = room / scale;
      const spare = whole[length] - shown;
      const offset = middle[start] - shown / 2 - whole[start];
      view()[length] = shown;
      view()[start] = whole[start] + (spare < 0 ? spare / 2 : Math.min(Math.max(offset, 0), spare));
    }
  }

  // Only when play moves to another state, so that the reader can still look elsewhere.
  function follow(element) {
    if (!svg || !element || element === followed || document.body.matches(".exploring")) return;
    followed = element;
    const [it, frame] = [element.getBoundingClientRect(), svg.getBoundingClientRect()];
    if (it.left < frame.left || it.right > frame.right || it.top < frame.top || it.bottom > frame.bottom) centre(element);
  }

  // Pan no further than it takes.
  function bringIntoView(element) {
    if (!svg || !element) return;
    const [it, frame] = [element.getBoundingClientRect(), svg.getBoundingClientRect()];
    const shift = (start, end) => {
      if (it[start] < frame[start]) return frame[start] - it[start] + MARGIN_PIXELS;
      return it[end] > frame[end] ? frame[end] - it[end] - MARGIN_PIXELS : 0;
    };
    pan(shift("left", "right"), shift("top", "bottom"));
  }

  // Show a row that has fired, unless the active state would then be out of sight.
  function followRow(label, state) {
    if (!label || document.body.matches(".exploring")) return;
    bringIntoView(label);
    bringIntoView(state);
  }

  function fit() {
    if (!svg) return;
    Object.assign(view(), whole);
    zoom(Math.min(1, LARGEST_FITTED_SCALE / svg.getScreenCTM().a));
  }

  function zoom(factor, around = null) {
    if (!svg) return;
    const box = view();
    around ??= { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    const ratio = Math.min(Math.max(box.width / factor, 20), whole.width * 20) / box.width;
    box.x = around.x - (around.x - box.x) * ratio;
    box.y = around.y - (around.y - box.y) * ratio;
    box.width *= ratio;
    box.height *= ratio;
  }

  function pan(right, down) {
    if (!svg) return;
    const scale = svg.getScreenCTM().a;
    view().x -= right / scale;
    view().y -= down / scale;
  }

  pane.addEventListener("wheel", (event) => {
    event.preventDefault();
    if (svg) zoom(Math.exp(-event.deltaY / 500), inPicture(event.clientX, event.clientY));
  }, { passive: false });

  const pointers = new Map();
  const picture = byId("picture");
  const grip = () => {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
  };
  picture.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    pressed = { x: event.clientX, y: event.clientY, reach: event.pointerType === "touch" ? FINGER_PIXELS : 0 };
  });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
  picture.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || !svg) return;
    if (!picture.hasPointerCapture(event.pointerId)) {
      if (Math.hypot(event.clientX - last.x, event.clientY - last.y) < (pressed?.reach || DRAG_PIXELS)) return;
      picture.setPointerCapture(event.pointerId);
      pressed = null;
    }
    const before = grip();
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    const after = grip();
    pan(after.x - before.x, after.y - before.y);
    if (before.spread && after.spread) zoom(after.spread / before.spread, inPicture(after.x, after.y));
  });

  const keys = {
    "+": () => zoom(STEP), "=": () => zoom(STEP), "-": () => zoom(1 / STEP), 0: fit,
    ArrowLeft: () => pan(40, 0), ArrowRight: () => pan(-40, 0),
    ArrowUp: () => pan(0, 40), ArrowDown: () => pan(0, -40),
  };
  pane.addEventListener("keydown", (event) => {
    // With a timeline, Left and Right step through it, and Shift makes them pan.
    const steps = !byId("timeline").hidden && /^Arrow(Left|Right)/.test(event.key) && !event.shiftKey;
    if (!steps) press(keys, event);
  });
  byId("zoom-in").addEventListener("click", keys["+"]);
  byId("zoom-out").addEventListener("click", keys["-"]);
  byId("zoom-fit").addEventListener("click", fit);
  return { take, centre, follow, followRow, bringIntoView, clickedAt: () => pressed };
})();

