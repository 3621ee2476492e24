// The only way that the page makes elements. Strings become text nodes, never markup.

export type Child = Node | string | false | null | undefined | Child[];

/** Makes an element with the given classes and children. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  classes = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  fill(element, ...children);
  return element;
}

/** Replaces the children of `element`. */
export function fill(element: Element, ...children: Child[]): void {
  const fragment = document.createDocumentFragment();
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) fragment.append(child);
  };
  add(children);
  element.replaceChildren(fragment);
}

export function button(classes: string, label: Child, onClick: () => void): HTMLButtonElement {
  const element = h("button", classes, label);
  element.type = "button";
  element.addEventListener("click", onClick);
  return element;
}

/** A disclosure that makes its body when first opened, so that long reports stay light. */
export function fold(classes: string, summary: Child, body: () => Child): HTMLDetailsElement {
  const details = h("details", classes, h("summary", "", summary));
  details.addEventListener("toggle", () => details.append(h("div", "body", body())), {
    once: true,
  });
  return details;
}

/** A sign that repeats what the text beside it says. */
export function sign(glyph: string): HTMLElement {
  const element = h("span", "sign", glyph);
  element.ariaHidden = "true";
  return element;
}

export function byId<Type extends HTMLElement>(id: string, type: new () => Type): Type {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

export function onClick(id: string, action: () => void): void {
  byId(id, HTMLButtonElement).addEventListener("click", action);
}
