// A value as a foldable tree. A leaf is text; a branch is [kind, [[label, child], ...]].
const folds = new Map(); // by path: what the reader has opened or closed

function showTree(holder, node, before = node, path = holder.id) {
  if (typeof node === "string") {
    holder.classList.toggle("changed", node !== before);
    if (holder.children.length) holder.replaceChildren();
    return write(holder, node);
  }
  holder.classList.remove("changed");
  if (!holder.children.length) holder.textContent = "";
  const earlier = new Map(Array.isArray(before) ? before[1] : []);
  // What fits on a line comes first, so that a long branch pushes none of it out of sight.
  const isBranch = ([, child]) => Number(typeof child !== "string");
  const children = node[0] === "[]" ? node[1] : node[1].toSorted((a, b) => isBranch(a) - isBranch(b));
  fill(holder, children, makeTreeItem, (item, [label, child]) => {
    showTreeItem(item, label, child, earlier.get(label) ?? null, `${path}/${label}`);
  });
}

function kindOf([kind, children]) {
  return kind === "[]" ? `${children.length} items` : kind === "{}" ? "{…}" : kind;
}

function preview(node, room = 90) {
  if (typeof node === "string") return node;
  const [kind, children] = node;
  let inside = "";
  for (const [label, child] of children) {
    if (inside.length > room) break;
    inside += `${inside && ", "}${kind === "[]" ? "" : `${label}: `}${preview(child, room - inside.length)}`;
  }
  if (inside.length > room) inside = `${inside.slice(0, Math.max(room, 0))}…`;
  return kind === "[]" ? `[${inside}]` : `{${inside}}`;
}

// Such as the hands at a card table, which are to be read at once.
function isShortList([kind, children]) {
  return kind === "[]" && children.length <= 6 && children.every(([, child]) => typeof child === "string");
}

function makeTreeItem(holder) {
  const item = add(holder, "div", "", "item");
  const line = add(item, "div", "", "line");
  add(line, "button", "", "label").addEventListener("click", () => item.toggle());
  add(line, "span");
  add(item, "div", "", "inside");
  return item;
}

function showTreeItem(item, label, node, before, path) {
  const [line, inside] = item.children;
  const [button, value] = line.children;
  const isLeaf = typeof node === "string";
  const hasChanged = JSON.stringify(node) !== JSON.stringify(before);
  const isOpen = !isLeaf && (folds.get(path) ?? (hasChanged ? node[1].length <= 12 : isShortList(node)));
  write(button, label);
  write(value, isLeaf ? node : isOpen ? kindOf(node) : preview(node));
  line.classList.toggle("changed", hasChanged && !isOpen);
  button.disabled = isLeaf;
  if (isLeaf) button.removeAttribute("aria-expanded");
  else button.setAttribute("aria-expanded", isOpen);
  if (isOpen) showTree(inside, node, before, path);
  else inside.replaceChildren();
  item.toggle = () => {
    folds.set(path, !isOpen);
    showTreeItem(item, label, node, before, path);
  };
}

