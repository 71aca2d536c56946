// The page shows what the Python engine worked out. Users' text only ever goes into textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  element.className = className;
  return element;
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A line may break after a separator, and so need not inside a word.
function addName(parent, tag, text) {
  const element = add(parent, tag);
  for (const part of text.split(/(?<=[_.(])(?=\p{L})/u)) element.append(part, document.createElement("wbr"));
  return element;
}

// A live page changes ten times a second, so elements are used again: a click needs its target to last.
function fill(parent, items, make, update) {
  while (parent.children.length > items.length) parent.lastChild.remove();
  items.forEach((item, index) => update(parent.children[index] ?? make(parent), item));
}

function press(keys, event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (!Object.hasOwn(keys, key)) return;
  event.preventDefault();
  keys[key]();
}

const address = {
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),
  set(name, value) {
    clearTimeout(this.waiting); // browsers refuse to change it many times a second
    const change = () => {
      this.changedAt = performance.now();
      history.replaceState(null, "", `#${name}=${value}`);
    };
    if (performance.now() - (this.changedAt ?? -Infinity) > 350) change();
    else this.waiting = setTimeout(change, 350);
  },
};

