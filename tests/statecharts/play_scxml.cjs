// Reads [{machine, events}], each machine as SCXML, and prints what SCION does after every event.
const { readFileSync } = require("node:fs");
const scxml = require("@scion-scxml/scxml");
const { promisify } = require("node:util");

async function prepare(text) {
  // SCION knows neither our element for an effect, nor the two guards.
  const taught = text
    .replace(/<fsm:call name="(\w+)" \/>/g, '<script>calls.push("$1");</script>')
    .replace(/(<scxml [^>]*>)/, '$1<datamodel><data id="yes" expr="true"/><data id="no" expr="false"/></datamodel>');
  const calls = [];
  const model = await promisify(scxml.documentStringToModel)("table.scxml", taught);
  const ready = await new Promise((resolve, reject) => {
    model.prepare((error, made) => (error ? reject(error) : resolve(made)), { calls });
  });
  return { ready, calls };
}

function play({ ready, calls }, events) {
  let now = 0;
  const timers = new Set();
  globalThis.setTimeout = (fire, delay) => {
    const timer = { fire, due: now + Math.round(delay) };
    timers.add(timer);
    return timer;
  };
  globalThis.clearTimeout = (timer) => timers.delete(timer);
  const chart = new scxml.core.Statechart(ready);
  chart.start();
  const seen = () => [chart.getConfiguration().sort(), calls.splice(0)];
  const trace = [seen()];
  for (const event of events) {
    if (typeof event === "string") chart.gen({ name: event });
    for (let passed = 0; passed < event; passed++) {
      now++;
      for (const timer of timers) if (timer.due <= now && timers.delete(timer)) timer.fire();
    }
    trace.push(seen());
  }
  return trace;
}

(async () => {
  const cases = JSON.parse(readFileSync(0, "utf8"));
  const models = [];
  for (const { machine } of cases) models.push(await prepare(machine));
  console.log(JSON.stringify(cases.map(({ events }, index) => play(models[index], events))));
})();
