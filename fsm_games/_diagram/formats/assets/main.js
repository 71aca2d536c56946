function playRecording(diagram, moments) {
  // A step carries data only if it changed it.
  moments.forEach((moment, index) => { moment.data ??= moments[index - 1].data; });
  const first = Number(address.get("step")) || 0;
  const timeline = new Timeline(() => diagram, () => address.set("step", timeline.position));
  timeline.moments = moments;
  timeline.list();
  timeline.go(first);
  addEventListener("hashchange", () => timeline.go(Number(address.get("step")) || 0));
  diagram.count(moments);
}

// A control that was clicked gives up the focus, or Space would press it again.
function releaseFocusAfterClicks() {
  const release = (control) => (control.closest(".scrolls, #viewport") ?? document.body).focus({ preventScroll: true });
  document.addEventListener("click", (event) => {
    const control = document.activeElement;
    if (event.detail && control.matches("button, [type=checkbox]")) release(control);
    else if (event.detail && event.target.closest("label")) setTimeout(() => release(document.activeElement));
  });
  for (const select of document.querySelectorAll("select")) {
    select.addEventListener("pointerdown", () => { select.wasClicked = true; });
    select.addEventListener("keydown", () => { select.wasClicked = false; });
    select.addEventListener("change", () => select.wasClicked && release(select));
  }
}

function enableTabs() {
  for (const tab of byId("tabs").children) {
    tab.hidden = byId(tab.dataset.pane).hidden;
    tab.addEventListener("click", () => {
      document.body.dataset.pane = tab.dataset.pane;
      Diagram.current?.reveal();
    });
  }
  document.body.dataset.pane = byId("moment").hidden ? "rows" : "moment";
  const toggle = byId("show-counts");
  document.body.classList.toggle("counting", toggle.checked);
  toggle.addEventListener("change", () => {
    document.body.classList.toggle("counting", toggle.checked);
    if (!toggle.checked) return;
    explorer.clear(); // the ways of a chosen state would cover the counts
    document.body.dataset.pane = "rows";
  });
}

if (model.live) {
  new LiveSource();
} else {
  const diagram = new Diagram(model.table);
  if (model.timeline.length) playRecording(diagram, model.timeline);
}
releaseFocusAfterClicks();
enableTabs();
viewport.take(model.table?.start);
