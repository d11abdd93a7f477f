// A flame graph that zooms and searches, drawn from the top down. Against a base, colour shows the change.

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.001; // Of the whole width.
const NARROWEST_LABEL = 0.028;

// Links the rows of the flame_graph query, which come depth first. `start` is a node's left edge, as a weight.
function growTree(rows) {
  const path = [];
  return rows.map(row => {
    const parent = path[row.level - 1];
    const node = {...row, parent, start: parent?.free ?? 0, children: new Map()};
    node.free = node.start;
    if (parent) {
      parent.free += node.value;
      parent.children.set(node.label, node);
    }
    return path[row.level] = node;
  });
}

// Gives each node its `twin`: the one at the same stack in the other tree, if it has one.
function pairTrees(nodes, others) {
  for (const node of nodes) node.twin = node.parent ? node.parent.twin?.children.get(node.label) : others[0];
}

// Names of one namespace or library look alike.
function hueOf(label) {
  const hash = text => [...text].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 7);
  return 8 + hash(label.split(/::|[./_]/).find(Boolean) ?? '') % 38 + hash(label) % 8;
}

// A regular expression if the text is one, and in any case the text itself.
function matcherFor(text) {
  const contains = label => label.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = new RegExp(text, 'i');
    return label => contains(label) || pattern.test(label);
  } catch {
    return contains;
  }
}

class FlameGraph {
  // `flame` and `base`, which is optional, are {nodes, min_pct}.
  constructor(flame, base, format) {
    this.format = format;
    this.trees = (base?.nodes.length ? [flame, base] : [flame]).map(({nodes}) => growTree(nodes));
    this.isDifferential = this.trees.length === 2;
    if (this.isDifferential) this.trees.forEach((tree, side) => pairTrees(tree, this.trees[1 - side]));
    this.isMatch = () => false;

    this.search = html('input', {type: 'search', placeholder: 'Search functions', 'aria-label': 'Search functions',
      input: () => this.find(this.search.value)});
    this.found = html('span', {class: 'found', role: 'status'});
    this.reset = html('button', {type: 'button', class: 'reset', click: () => this.zoom(this.nodes[0])}, 'Reset zoom');
    this.frames = html('div', {class: 'frames', click: event => this.click(event),
      pointermove: event => this.describe(event), pointerleave: () => tooltip.hide()});
    const sides = choices(['Widths from new', 'Widths from base'], side => this.showSide(side));
    this.element = html('div', {class: 'flame'},
      html('div', {class: 'tools'}, this.search, this.found, this.reset, this.isDifferential && sides),
      html('div', {class: 'scroller'}, this.frames),
      html('p', {class: 'note'}, this.isDifferential && 'Red took a larger share than in the base, blue a smaller one. ',
        `Click to zoom. A call below ${flame.min_pct}% of the whole counts as its caller's own, in a search too.`));
  }

  showSide(side) {
    this.side = side;
    this.nodes = this.trees[side];
    this.focus = this.nodes[0];
    this.find(this.search.value);
  }

  zoom(node) {
    this.focus = node;
    this.draw();
  }

  click(event) {
    if (event.target.node) this.zoom(event.target.node);
    tooltip.hide();
  }

  // A match inside another is counted once.
  find(text, matches = matcherFor(text)) {
    this.search.value = text;
    this.isMatch = node => Boolean(text) && node.level > 0 && matches(node.label);
    let weight = 0;
    for (const node of this.nodes) {
      node.inMatch = node.parent?.inMatch || this.isMatch(node);
      if (node.inMatch && !node.parent.inMatch) weight += node.value;
    }
    this.found.textContent = text && `${formatPercent(100 * weight / this.nodes[0].value)} matched`;
    this.frames.classList.toggle('searching', Boolean(text));
    this.draw();
  }

  // The percentages of the whole that this stack has in the new and in the base recording.
  shares(node) {
    const [now, before] = this.side ? [node.twin, node] : [node, node.twin];
    return [now, before].map((one, side) => 100 * (one?.value ?? 0) / this.trees[side][0].value);
  }

  colour(node) {
    if (!this.isDifferential)
      return node.level && node.label !== '[unknown]' ? ['', `--hue: ${hueOf(node.label)}`] : ['plain', ''];
    const [now, before] = this.shares(node);
    // Relative to the stack itself, but damped for thin ones, where chance decides.
    const strength = Math.min(2 * Math.abs(now - before) / (Math.max(now, before) + 2), 1);
    return [now > before ? 'grew' : 'shrank', `--strength: ${Math.round(100 * strength)}%`];
  }

  frame(node, left, width) {
    const [kind, colour] = this.colour(node);
    const element = html('div', {
      class: `frame ${kind}${this.isMatch(node) ? ' match' : ''}${node.level < this.focus.level ? ' above' : ''}`,
      style: `left: ${100 * left}%; width: ${100 * width}%; top: ${node.level * FRAME_HEIGHT}px; ${colour}`,
    }, width >= NARROWEST_LABEL && node.label);
    element.node = node;
    return element;
  }

  draw() {
    const {focus} = this, frames = document.createDocumentFragment();
    for (let node = focus.parent; node; node = node.parent) frames.append(this.frame(node, 0, 1));
    let depth = 0;
    for (const pending = [focus]; pending.length;) {
      const node = pending.pop();
      frames.append(this.frame(node, (node.start - focus.start) / focus.value, node.value / focus.value));
      depth = Math.max(depth, node.level);
      for (const child of node.children.values()) if (child.value / focus.value >= NARROWEST_FRAME) pending.push(child);
    }
    this.frames.replaceChildren(frames);
    this.frames.style.height = `${(depth + 1) * FRAME_HEIGHT}px`;
    this.reset.hidden = !focus.parent;
  }

  describe(event) {
    const {node} = event.target;
    if (!node) return tooltip.hide();
    const amount = value => `${this.format(value)} (${formatPercent(100 * value / this.nodes[0].value)})`;
    const [now, before] = this.isDifferential ? this.shares(node) : [];
    tooltip.show(event, node.label, `Total ${amount(node.value)}`, `Self ${amount(node.self)}`,
      this.isDifferential && `${formatPercent(before)} in the base, ${formatPercent(now)} now`);
  }
}
