// Reads [{machine, events}] and prints, for each, the leaves and the actions after every event.
import { readFileSync } from "node:fs";
import { createActor, createMachine, SimulatedClock } from "xstate";

function play({ machine, events }) {
  const log = [];
  const names = JSON.stringify(machine).match(/act\d+/g) ?? [];
  const actions = Object.fromEntries(names.map((name) => [name, () => log.push(name)]));
  const guards = { yes: () => true, no: () => false };
  const clock = new SimulatedClock();
  const actor = createActor(createMachine(machine, { actions, guards }), { clock }).start();
  const seen = () => {
    const leaves = actor.getSnapshot()._nodes.filter((node) => !Object.keys(node.states).length);
    return [leaves.map((node) => node.id).sort(), log.splice(0)];
  };
  const trace = [seen()];
  for (const event of events) {
    if (typeof event === "string") actor.send({ type: event });
    else for (let passed = 0; passed < event; passed++) clock.increment(1);
    trace.push(seen());
  }
  return trace;
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(play)));
