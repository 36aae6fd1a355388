// Builds and updates the page. Elements are never built from markup, so a label or a claim cannot inject
// HTML.

/** The content of an element. Falsy values are skipped, and lists are flattened. */
export type Child = Node | string | false | null | undefined | readonly Child[];

/** Creates an element. The attribute `key` identifies the element among its siblings, for `patchChildren`. */
export function element(
  tag: string,
  attributes: Readonly<Record<string, string>>,
  ...children: Child[]
): HTMLElement {
  const created = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes))
    setAttribute(created, name === 'key' ? 'data-key' : name, value);
  created.append(...flattenChildren(children));
  return created;
}

function flattenChildren(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(flattenChildren);
  return child ? [child as Node | string] : [];
}

/** The content security policy forbids setting the `style` attribute, but allows the `style` property. */
function setAttribute(target: HTMLElement, name: string, value: string): void {
  if (name === 'style') target.style.cssText = value;
  else target.setAttribute(name, value);
}

function keyOf(node: Node): string {
  return node instanceof HTMLElement ? `${node.nodeName} ${node.dataset.key ?? ''}` : node.nodeName;
}

/** Makes an existing node look like a freshly built node. */
function updateNode(old: Node, fresh: Node): void {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // `open` is kept, because the browser sets it when the operator expands a <details> element.
  for (const name of old.getAttributeNames())
    if (name !== 'open' && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  patchChildren(old, [...fresh.childNodes]);
}

/**
 * Replaces an element's children. Existing nodes with matching keys are reused, to keep focus and text
 * selection.
 */
export function patchChildren(parent: HTMLElement, children: readonly Node[]): void {
  const unused = new Set<Node>(parent.childNodes);
  const wanted = children.map((fresh) => {
    const old = [...unused].find((node) => keyOf(node) === keyOf(fresh));
    if (!old) return fresh;
    unused.delete(old);
    updateNode(old, fresh);
    return old;
  });
  for (const node of unused) parent.removeChild(node);
  for (const [position, node] of wanted.entries()) {
    const current = parent.childNodes[position] ?? null;
    if (current !== node) parent.insertBefore(node, current);
  }
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}
