// Everything is built from nodes and never from markup, so no label or claim can be more than text.

export type Child = Node | string | false | null | undefined | readonly Child[];

/** `key` names an element across refreshes. */
export function element(
  tag: string,
  attributes: Readonly<Record<string, string>>,
  ...children: Child[]
): HTMLElement {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    setAttribute(made, name === 'key' ? 'data-key' : name, value);
  made.append(...nodesOf(children));
  return made;
}

function nodesOf(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [child as Node | string] : [];
}

/** The content security policy forbids the style attribute, and allows its object. */
function setAttribute(target: HTMLElement, name: string, value: string): void {
  if (name === 'style') target.style.cssText = value;
  else target.setAttribute(name, value);
}

function keyOf(node: Node): string {
  return node instanceof HTMLElement ? `${node.nodeName} ${node.dataset.key ?? ''}` : node.nodeName;
}

function update(old: Node, fresh: Node): void {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // `open` is the reader's own doing.
  for (const name of old.getAttributeNames())
    if (name !== 'open' && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  patch(old, [...fresh.childNodes]);
}

/** Gives the parent these children, and keeps the nodes that it can, with their focus and selection. */
export function patch(parent: HTMLElement, children: readonly Node[]): void {
  const spare = new Set<Node>(parent.childNodes);
  const kept = children.map((fresh) => {
    const old = [...spare].find((node) => keyOf(node) === keyOf(fresh));
    if (!old) return fresh;
    spare.delete(old);
    update(old, fresh);
    return old;
  });
  for (const node of spare) parent.removeChild(node);
  for (const [position, node] of kept.entries()) {
    const present = parent.childNodes[position] ?? null;
    if (present !== node) parent.insertBefore(node, present);
  }
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}
