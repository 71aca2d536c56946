// Panning and zooming, by mouse, fingers and keys.
const viewport = (() => {
  const pane = byId("viewport");
  const LARGEST_FITTED_SCALE = 1.8;
  const STEP = 1.25;
  const DRAG_PIXELS = 4; // any less is a click
  let svg = null;
  let whole = null;

  const view = () => svg.viewBox.baseVal;
  const inPicture = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());

  function take() {
    svg = byId("picture").querySelector("svg");
    if (svg) whole = { x: view().x, y: view().y, width: view().width, height: view().height };
    fit();
  }

  function fit() {
    if (!svg) return;
    Object.assign(view(), whole);
    zoom(Math.min(1, LARGEST_FITTED_SCALE / svg.getScreenCTM().a));
  }

  function zoom(factor, centre = null) {
    if (!svg) return;
    const box = view();
    centre ??= { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    const ratio = Math.min(Math.max(box.width / factor, 20), whole.width * 20) / box.width;
    box.x = centre.x - (centre.x - box.x) * ratio;
    box.y = centre.y - (centre.y - box.y) * ratio;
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
  picture.addEventListener("pointerdown", (event) => pointers.set(event.pointerId, { x: event.clientX, y: event.clientY }));
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
  picture.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || !svg) return;
    if (!picture.hasPointerCapture(event.pointerId)) {
      if (Math.hypot(event.clientX - last.x, event.clientY - last.y) < DRAG_PIXELS) return;
      picture.setPointerCapture(event.pointerId);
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
  return { take };
})();

